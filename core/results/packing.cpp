#include "results/packing.h"

namespace posescope {
namespace {

template <class Value>
concept Plain = std::is_trivially_copyable_v<Value>;

struct Packer {
  std::string bytes;

  void copy(const void* place, size_t size) { bytes.append(static_cast<const char*>(place), size); }
};

struct Unpacker {
  std::string_view bytes;

  void copy(void* place, size_t size) { bytes.remove_prefix(bytes.copy(static_cast<char*>(place), size)); }
};

/// Names each member once, for both directions.
template <class Archive>
struct Members : Archive {
  void operator()(auto&... values) { (visit(values), ...); }

  void visit(Plain auto& value) { this->copy(&value, sizeof value); }

  template <class List>
  requires requires(List list) { list.resize(0); }
  void visit(List& list) {
    size_t count = list.size();
    visit(count);
    list.resize(count);
    if constexpr (Plain<typename List::value_type>) {
      this->copy(list.data(), count * sizeof(list[0]));
    } else {
      for (auto& item : list) visit(item);
    }
  }

  void visit(Crop& crop) { (*this)(crop.centre, crop.size, crop.angle, crop.painted); }

  void visit(Detection& person) {
    (*this)(person.id, person.score, person.box, person.keypoints, person.yaw, person.measures);
    (*this)(person.world, person.left_hand, person.right_hand, person.face, person.mask);
    (*this)(person.crop, person.next_crop, person.crop_convention, person.user_box);
  }

  void visit(Result& result) {
    (*this)(result.frame.index, result.frame.time, result.frame.file, result.frame.stated_size);
    (*this)(result.lane, result.people, result.ms, result.parts, result.removed_heads, result.repeated);
  }
};

}  // namespace

std::string packed(Result result) {
  result.frame.stated_size = result.frame.size();
  Members<Packer> packer;
  packer(result);
  return std::move(packer.bytes);
}

Result unpacked(std::string_view bytes, const Header& header) {
  Result result;
  Members<Unpacker> unpacker{{bytes}};
  unpacker(result);
  for (Detection& person : result.people) person.skeleton = header.lanes.at(result.lane).skeleton;
  return result;
}

}  // namespace posescope
