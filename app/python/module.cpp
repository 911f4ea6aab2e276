// This is the Python module. It only translates: the rules and checks are those of posescope.h.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <posescope/posescope.h>

namespace nb = nanobind;
using namespace nb::literals;
using posescope::Network, posescope::Options, posescope::Person, posescope::Tracker;

namespace {

using Given = nb::ndarray<nb::ro, nb::device::cpu>;
using Floats = nb::ndarray<nb::numpy, float>;
using Name = std::optional<std::filesystem::path>;

Given array_of(nb::handle object) {
  Given array;
  if (nb::try_cast(object, array, false) && array.is_valid()) return array;
  std::string message = std::string("expected a NumPy array, but got ") + nb::inst_name(object).c_str();
  if (object.is_none()) message += ", which OpenCV gives for what it can't read";
  if (nb::hasattr(object, "dtype"))
    message += std::string(" of ") + nb::str(nb::object(object.attr("dtype"))).c_str() +
               ", which is no array of plain numbers in main memory";
  throw nb::type_error(message.c_str());
}

std::string type_of(const Given& array) {
  using Code = nb::dlpack::dtype_code;
  const std::map<Code, std::string> kinds{{Code::Int, "int"},
                                          {Code::UInt, "uint"},
                                          {Code::Float, "float"},
                                          {Code::Bfloat, "bfloat"},
                                          {Code::Complex, "complex"}};
  const auto kind = kinds.find(static_cast<Code>(array.dtype().code));
  return kind != kinds.end() ? kind->second + std::to_string(array.dtype().bits) : "bool";
}

/// Calls `work` on a view of the array, while other Python threads run.
template <class Work>
auto without_gil(nb::handle object, const Work& work) {
  const Given array = array_of(object);
  posescope::ArrayView view{array.data(), type_of(array), {array.shape_ptr(), array.shape_ptr() + array.ndim()}};
  for (size_t axis = 0; axis < array.ndim(); ++axis)
    view.strides.push_back(array.stride(axis) * static_cast<int64_t>(array.itemsize()));
  const nb::gil_scoped_release released;
  return work(view);
}

/// Returns a NumPy array that owns a copy of the values.
nb::object copy_of(const float* values, const std::vector<size_t>& shape) {
  return Floats(const_cast<float*>(values), shape.size(), shape.data()).cast(nb::rv_policy::copy);
}

template <size_t columns>
nb::object rows_or_none(const std::vector<std::array<float, columns>>& rows) {
  return rows.empty() ? nb::none() : copy_of(rows[0].data(), {rows.size(), columns});
}

/// A download may take long, so Ctrl-C is checked for while it runs.
template <class Engine>
Engine load(Options options) {
  options.progress = [](const std::string&, double) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const nb::gil_scoped_release released;
  return Engine(options);
}

void bind_person(nb::module_& module) {
  nb::class_<Person> person(module, "Person", "One person in one frame. Places are in the frame's pixels.");
  person.def_ro("id", &Person::id)
      .def_ro("score", &Person::score)
      .def_prop_ro("box", [](const Person& self) { return copy_of(self.box.data(), {4}); })
      .def_prop_ro("mask",
                   [](const Person& self) {
                     nb::list rings;
                     for (const auto& ring : self.mask) rings.append(rows_or_none(ring));
                     return rings;
                   })
      .def("__repr__",
           [](const Person& self) { return nb::str("Person(id={}, score={:.2f})").format(self.id, self.score); });
  const std::vector<std::pair<const char*, Person::Points Person::*>> point_sets{{"keypoints", &Person::keypoints},
                                                                                 {"world", &Person::world},
                                                                                 {"left_hand", &Person::left_hand},
                                                                                 {"right_hand", &Person::right_hand},
                                                                                 {"face", &Person::face}};
  for (const auto& entry : point_sets)
    person.def_prop_ro(entry.first, [points = entry.second](const Person& self) { return rows_or_none(self.*points); });
}

void bind_tracker(nb::module_& module) {
  const auto make = [](Tracker* self, const Name& model, const std::string& backend, const Name& detector,
                       const std::vector<std::string>& parts, int max_people, int threads, bool smooth) {
    Tracker tracker =
        load<Tracker>({model.value_or(""), backend, threads, detector.value_or(""), parts, max_people, smooth});
    for (const std::string& warning : tracker.warnings()) {
      if (PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", warning.c_str()) != 0) throw nb::python_error();
    }
    new (self) Tracker(std::move(tracker));
  };
  const auto track = [](Tracker& self, nb::handle frame, double time) {
    return without_gil(frame, [&](const posescope::ArrayView& view) { return self(view, time); });
  };
  const auto picture = [](Tracker& self, nb::handle frame) {
    return without_gil(frame, [&](const posescope::ArrayView& view) { return self.picture(view); });
  };
  nb::class_<Tracker>(module, "Tracker", "Finds the people in the frames of one video, and follows them.")
      .def("__init__", make, "model"_a = nb::none(), "backend"_a = Options().backend, nb::kw_only(),
           "detector"_a = nb::none(), "parts"_a = nb::tuple(), "max_people"_a = 0, "threads"_a = 0, "smooth"_a = true)
      .def("__call__", track, "frame"_a.none(), "time"_a, "Takes the next uint8 BGR frame, and its time in seconds.")
      .def("picture", picture, "frame"_a.none(), "Takes a picture that has nothing to do with any other.")
      .def_prop_ro("joints", &Tracker::joints);
}

void bind_network(nb::module_& module) {
  const auto make = [](Network* self, const std::filesystem::path& model, const std::string& backend, int threads) {
    new (self) Network(load<Network>({model, backend, threads}));
  };
  const auto run = [](Network& self, nb::handle input) {
    nb::dict outputs;
    for (const auto& [name, array] : without_gil(input, [&](const posescope::ArrayView& view) { return self(view); }))
      outputs[nb::steal(PyUnicode_DecodeFSDefault(name.c_str()))] =
          copy_of(array.values.data(), {array.shape.begin(), array.shape.end()});
    return outputs;
  };
  nb::class_<Network>(module, "Network", "Runs a model's bare network, in the layouts of its own file.")
      .def("__init__", make, "model"_a, "backend"_a = Options().backend, nb::kw_only(), "threads"_a = 0)
      .def("__call__", run, "input"_a.none(), "Returns each output under its name.");
}

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // A tracker that is still alive at exit is no fault of the user's.
  bind_person(module);
  bind_tracker(module);
  bind_network(module);
}
