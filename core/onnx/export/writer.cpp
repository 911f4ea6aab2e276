#include "onnx/export/writer.h"

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "onnx/export/lowering.h"

namespace posescope::onnx {
namespace {

void set(proto::Entry& entry, const std::string& key, const std::string& value) {
  entry.set_key(key);
  entry.set_value(value);
}

/// `overflow` takes the weights that would pass `room`.
std::string model_bytes(const Graph& graph, DType precision, const Metadata& metadata, int64_t room,
                        const StoreWeights& overflow) {
  constexpr int64_t format_version = 8;  // This version of the format came with the opset.
  proto::Model model;
  model.set_format_version(format_version);
  model.set_producer("posescope");
  model.add_operator_sets()->set_version(written_opset);
  for (const auto& [key, value] : metadata) set(*model.add_metadata(), key, value);
  model.mutable_network()->set_name("network");
  lower(graph, precision, *model.mutable_network(), [&](proto::Constant& constant, std::string_view bytes) {
    if (std::ssize(bytes) > room) return overflow(constant, bytes);
    room -= std::ssize(bytes);
    constant.mutable_raw()->assign(bytes);
  });
  for (const auto& file : graph.mapped_files()) require_unchanged(file);
  return model.SerializeAsString();
}

}  // namespace

std::string serialised(const Graph& graph, DType precision) {
  return model_bytes(graph, precision, {}, most_inner_bytes, [](proto::Constant&, std::string_view) {
    fail("its weights are past the limit of {} MB", most_inner_bytes >> 20);
  });
}

std::vector<fs::path> write(const Graph& graph, DType precision, const fs::path& path, const Metadata& metadata,
                            int64_t inner_bytes) {
  const fs::path data_path = path.string() + ".data";
  OutputFile file(path, true);
  std::optional<OutputFile> data;
  size_t offset = 0;
  file.write(
      model_bytes(graph, precision, metadata, inner_bytes, [&](proto::Constant& constant, std::string_view bytes) {
        if (!data) data.emplace(data_path, true);
        data->write(bytes);
        constant.set_is_external(1);
        set(*constant.add_external(), "location", data_path.filename());
        set(*constant.add_external(), "offset", std::to_string(offset));
        set(*constant.add_external(), "length", std::to_string(bytes.size()));
        offset += bytes.size();
      }));
  file.flush();  // A full disk must show before either file takes its name.
  if (data) data->commit();
  file.commit();
  return data ? std::vector{path, data_path} : std::vector{path};
}

}  // namespace posescope::onnx
