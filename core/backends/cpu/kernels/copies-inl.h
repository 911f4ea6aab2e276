// These kernels only move floats. kernels.cpp compiles them once for each instruction set.

/// Fills memory from its start to its end in whole vectors. What spills over one piece, the next covers.
class Filler {
 public:
  Filler(float* out, int64_t floats) : out_(out), end_(out + floats) {}

  /// `vector(i)` gives the floats from the `i`th on.
  template <class Vector>
  HWY_INLINE void add(int64_t length, const Vector& vector) {
    if (HWY_LIKELY(end_ - out_ >= length + vector_width)) {
      _Pragma("GCC unroll 1") for (int64_t i = 0; i < length; i += vector_width) hn::StoreU(vector(i), d, out_ + i);
    } else {
      for (int64_t i = 0; i < length; i += vector_width) store_first(vector(i), out_ + i, length - i);
    }
    out_ += length;
  }

  HWY_INLINE void copy(const float* from, int64_t length) {
    add(length, [=](int64_t i) HWY_ATTR { return load(from + i); });
  }
  HWY_INLINE void zeros(int64_t length) {
    add(length, [](int64_t) HWY_ATTR { return splat(0); });
  }

 private:
  float* out_;
  const float* end_;
};

HWY_FLATTEN void im2col(const Im2colShape& windows, const float* in, int64_t first, int64_t pixels, float* rows) {
  const Im2colShape job = windows;
  const int64_t run = job.width * job.in.channels, row_floats = job.in.width * job.in.channels;
  Filler out(rows, pixels * job.height * run);
  for (int64_t y = first / job.out_width, x = first % job.out_width; pixels > 0; ++y, x = 0) {
    const int64_t top = y * job.stride - job.padding.top;
    const bool rows_inside = top >= 0 && top + job.height <= job.in.height;
    for (; x < job.out_width && pixels > 0; ++x, --pixels) {
      const int64_t start = (x * job.stride - job.padding.left) * job.in.channels;
      if (rows_inside && start >= 0 && start + run <= row_floats) {
        for (int64_t row = top; row < top + job.height; ++row) out.copy(in + row * row_floats + start, run);
        continue;
      }
      const int64_t begin = std::clamp<int64_t>(-start, 0, run);
      for (int64_t row = top; row < top + job.height; ++row) {
        const int64_t end = row >= 0 && row < job.in.height ? std::clamp(row_floats - start, begin, run) : begin;
        out.zeros(begin);
        if (end > begin) out.copy(in + (row * row_floats + start + begin), end - begin);
        out.zeros(run - end);
      }
    }
  }
}

HWY_FLATTEN void pick_rows(std::span<const Pick> picks, int64_t top, int64_t bottom, float* rows, int64_t width) {
  const hn::RebindToSigned<D> places;
  Filler out(rows, (bottom - top) * width);
  for (int64_t row = top; row < bottom; ++row) {
    for (const Pick& pick : picks) {
      const auto source = [&](size_t i) { return pick.sources[i].start + row * pick.sources[i].row_floats; };
      if (pick.sources[1].start == nullptr) {
        out.copy(source(0), pick.length);
        continue;
      }
      const auto place = hn::LoadU(places, pick.places.data());
      const auto lane = hn::IndicesFromVec(d, hn::And(place, hn::Set(places, vector_width - 1)));
      const V mixed =
          hn::IfThenElse(hn::RebindMask(d, hn::Lt(place, hn::Set(places, vector_width))),
                         hn::TableLookupLanes(load(source(0)), lane), hn::TableLookupLanes(load(source(1)), lane));
      out.add(std::min(pick.length, vector_width), [=](int64_t) HWY_ATTR { return mixed; });
    }
  }
}

HWY_FLATTEN void stretch(const float* in, std::span<const ResizeTap> taps, int64_t channels, float* row) {
  Filler out(row, std::ssize(taps) * channels);
  for (const ResizeTap& tap : taps) {
    const float *a = in + tap.first * channels, *b = in + tap.second * channels;
    const V of_b = splat(tap.weight), of_a = splat(1 - tap.weight);
    out.add(channels, [=](int64_t i) HWY_ATTR { return hn::MulAdd(load(b + i), of_b, hn::Mul(load(a + i), of_a)); });
  }
}

void interleave_three(const float* in, int64_t plane, int64_t pixels, float* out) {
  int64_t i = 0;
  for (; i + vector_width <= pixels; i += vector_width)
    hn::StoreInterleaved3(load(in + i), load(in + plane + i), load(in + 2 * plane + i), d, out + 3 * i);
  for (i *= 3; i < 3 * pixels; ++i) out[i] = in[i % 3 * plane + i / 3];
}
