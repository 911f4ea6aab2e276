// A camera for tests: preloaded or linked first, this answers for /dev/video0 as a V4L2 driver would, and hides any
// real one. The folder that PRETEND_CAMERA names describes it:
//
//   modes   A line each: "MJPG 640 480 30". With "step" for the rate, any even size and any rate up to 90 goes.
//   frames  Words: the name of a file with a frame's bytes, "stall" or "unplug". The last one repeats.
//   number  Optional: another number than 0 for the device.
//   log     Gains a line for each word that is reached, and for each wait that times out.
#undef _FORTIFY_SOURCE  // it would define `open` too
#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <deque>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <iterator>
#include <linux/videodev2.h>
#include <mutex>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace {

constexpr uint32_t buffer_bytes = 8 << 20, most_buffers = 4;

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string in_folder(const std::string& name) { return std::string(getenv("PRETEND_CAMERA")) + "/" + name; }
void log(const std::string& line) { std::ofstream(in_folder("log"), std::ios::app) << line << "\n"; }

struct Mode {
  uint32_t format, width, height, fps;  // an fps of 0 for a range
};

std::vector<Mode> modes() {
  std::vector<Mode> all;
  std::ifstream file(in_folder("modes"));
  std::string code, rate;
  for (uint32_t width = 0, height = 0; file >> code >> width >> height >> rate;)
    all.push_back({v4l2_fourcc(code[0], code[1], code[2], code[3]), width, height, uint32_t(atoi(rate.c_str()))});
  return all;
}

/// Each function returns 0 or an errno.
struct Device {
  std::recursive_mutex mutex;
  int memory = -1;  // every open of the device is a copy of this, so that mmap and close need no pretence
  Mode mode{};
  std::deque<uint32_t> queued;
  std::deque<std::string> frames;
  bool streaming = false, ready = false;

  bool owns(int descriptor) const {
    struct stat ours {
    }, theirs{};
    return fstat(memory, &ours) == 0 && fstat(descriptor, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
  }
  bool at(const char* word) const { return streaming && frames.front() == word; }

  static int list_format(v4l2_fmtdesc& asked) {
    std::vector<uint32_t> formats;
    for (const Mode& listed : modes()) {
      if (std::ranges::count(formats, listed.format) == 0) formats.push_back(listed.format);
    }
    if (asked.index >= formats.size()) return EINVAL;
    asked.pixelformat = formats[asked.index];
    return 0;
  }

  static int list_size(v4l2_frmsizeenum& asked) {
    uint32_t index = 0;
    for (const Mode& listed : modes()) {
      if (listed.format != asked.pixel_format || index++ != asked.index) continue;
      asked.type = listed.fps > 0 ? V4L2_FRMSIZE_TYPE_DISCRETE : V4L2_FRMSIZE_TYPE_STEPWISE;
      if (listed.fps > 0)
        asked.discrete = {listed.width, listed.height};
      else
        asked.stepwise = {32, listed.width, 2, 32, listed.height, 2};
      return 0;
    }
    return EINVAL;
  }

  static int list_rate(v4l2_frmivalenum& asked) {
    for (const Mode& listed : modes()) {
      if (asked.index > 0 || listed.format != asked.pixel_format) continue;
      if (listed.fps > 0 && (listed.width != asked.width || listed.height != asked.height)) continue;
      asked.type = listed.fps > 0 ? V4L2_FRMIVAL_TYPE_DISCRETE : V4L2_FRMIVAL_TYPE_CONTINUOUS;
      if (listed.fps > 0)
        asked.discrete = {1, listed.fps};
      else
        asked.stepwise = {{1, 90}, {1, 1}, {1, 1}};
      return 0;
    }
    return EINVAL;
  }

  /// Takes the nearest mode, as drivers do.
  int set_format(v4l2_pix_format& asked) {
    mode = std::ranges::min(modes(), {}, [&](const Mode& listed) {
      return std::pair(listed.format != asked.pixelformat, std::abs(int(listed.width) - int(asked.width)));
    });
    if (mode.fps == 0) mode = {mode.format, asked.width, asked.height, 30};
    return get_format(asked);
  }

  int get_format(v4l2_pix_format& asked) const {
    asked = {.width = mode.width, .height = mode.height, .pixelformat = mode.format, .sizeimage = buffer_bytes};
    return 0;
  }

  int start() {
    std::ifstream file(in_folder("frames"));
    frames.assign(std::istream_iterator<std::string>(file), {});
    streaming = true;
    return 0;
  }

  int dequeue(v4l2_buffer& buffer) {
    if (at("stall") || queued.empty() || !std::exchange(ready, false)) return EAGAIN;
    std::ifstream file(in_folder(frames.front()), std::ios::binary);
    const std::string bytes{std::istreambuf_iterator<char>(file), {}};
    if (frames.size() > 1) frames.pop_front();
    log(frames.front());
    buffer.index = queued.front();
    queued.pop_front();
    buffer.length = buffer_bytes;
    buffer.bytesused = pwrite(memory, bytes.data(), bytes.size(), off_t{buffer.index} * buffer_bytes);
    return 0;
  }

  int answer(uint32_t request, void* argument) {
    const auto as = [&]<class Type>(Type) -> Type& { return *static_cast<Type*>(argument); };
    if (at("unplug") && request != VIDIOC_STREAMOFF) return ENODEV;
    switch (request) {
      case VIDIOC_QUERYCAP:
        as(v4l2_capability{}) = {.card = "Pretend camera",
                                 .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING | V4L2_CAP_DEVICE_CAPS,
                                 .device_caps = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        return 0;
      case VIDIOC_ENUM_FMT: return list_format(as(v4l2_fmtdesc{}));
      case VIDIOC_ENUM_FRAMESIZES: return list_size(as(v4l2_frmsizeenum{}));
      case VIDIOC_ENUM_FRAMEINTERVALS: return list_rate(as(v4l2_frmivalenum{}));
      case VIDIOC_G_FMT: return get_format(as(v4l2_format{}).fmt.pix);
      case VIDIOC_S_FMT: return set_format(as(v4l2_format{}).fmt.pix);
      case VIDIOC_S_PARM:
      case VIDIOC_G_PARM: as(v4l2_streamparm{}).parm.capture.timeperframe = {1, mode.fps}; return 0;
      case VIDIOC_REQBUFS: return as(v4l2_requestbuffers{}).count <= most_buffers ? 0 : ENOMEM;
      case VIDIOC_QUERYBUF:
        as(v4l2_buffer{}).length = buffer_bytes;
        as(v4l2_buffer{}).m.offset = as(v4l2_buffer{}).index * buffer_bytes;
        return 0;
      case VIDIOC_QBUF:
        if (std::ranges::count(queued, as(v4l2_buffer{}).index) > 0) return EINVAL;
        queued.push_back(as(v4l2_buffer{}).index);
        return 0;
      case VIDIOC_DQBUF: return dequeue(as(v4l2_buffer{}));
      case VIDIOC_STREAMON: return start();
      case VIDIOC_STREAMOFF:
        streaming = false;
        queued.clear();
        return 0;
      default: return ENOTTY;
    }
  }
};

Device& device() {
  static Device only;
  return only;
}

int failure(int code) {
  errno = code;
  return code == 0 ? 0 : -1;
}

int open_device(const char* path) {
  if (getenv("PRETEND_CAMERA") == nullptr) return failure(ENOENT);
  int number = 0;
  std::ifstream(in_folder("number")) >> number;
  if (path != "/dev/video" + std::to_string(number)) return failure(ENOENT);
  const std::lock_guard lock(device().mutex);
  if (device().memory < 0) {
    device().memory = memfd_create("camera", MFD_CLOEXEC);
    if (ftruncate(device().memory, off_t{most_buffers} * buffer_bytes) != 0) abort();
  }
  return dup(device().memory);
}

}  // namespace

extern "C" {

int __open_2(const char* path, int flags) { return open(path, flags, 0); }  // what fortified code calls
int __open64_2(const char* path, int flags) { return open(path, flags, 0); }
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int permissions = va_arg(rest, int);
  va_end(rest);
  return strncmp(path, "/dev/video", 10) == 0 ? open_device(path) : openat(AT_FDCWD, path, flags, permissions);
}

int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const std::lock_guard lock(device().mutex);
  return device().owns(descriptor) ? failure(device().answer(request, argument))
                                   : static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
}

/// Waits in the real select, so that a signal interrupts it as it would with a real camera.
int select(int count, fd_set* reading, fd_set* writing, fd_set* faults, timeval* patience) {
  static auto* const wait = real<decltype(select)>("select");
  std::unique_lock lock(device().mutex);
  const bool ours = device().owns(count - 1), stalled = device().at("stall") || device().queued.empty();
  timeval interval = ours && stalled ? *patience : timeval{0, 10'000};
  const std::string timed_out = "waited " + std::to_string(interval.tv_sec);
  lock.unlock();
  if (!ours) return wait(count, reading, writing, faults, patience);
  if (wait(0, nullptr, nullptr, nullptr, &interval) < 0) return -1;
  lock.lock();
  if (stalled) log(timed_out);
  device().ready = !stalled;
  return stalled ? 0 : 1;
}

/// Another thread may be reading the environment, so only the first may change it.
int setenv(const char* name, const char* value, int replace) noexcept {
  if (gettid() != getpid()) abort();
  return real<decltype(setenv)>("setenv")(name, value, replace);
}
}
