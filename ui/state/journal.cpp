#include "state/journal.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

#include "base/output_file.h"
#include "render/painter.h"
#include "results/formats/jsonl.h"

namespace posescope {

// The keys and words of a journal are on users' disks, and must not change.
NLOHMANN_JSON_SERIALIZE_ENUM(Correction::Kind, {{Correction::Kind::name, "name"},
                                                {Correction::Kind::merge, "merge"},
                                                {Correction::Kind::exchange, "exchange"},
                                                {Correction::Kind::remove, "remove"},
                                                {Correction::Kind::place, "place"},
                                                {Correction::Kind::hide, "hide"},
                                                {Correction::Kind::exchange_sides, "exchange_sides"},
                                                {Correction::Kind::scale, "scale"},
                                                {Correction::Kind::count, "count"}})

namespace {

fs::path journal_folder() {
  return fs::path(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString()) /
         "posescope/unsaved";
}

}  // namespace

Journal::Journal(fs::path path) : path_(std::move(path)), lock_(qt(path_.string() + ".lock")) {
  lock_.setStaleLockTime(0);  // A lock holds for as long as its process lives.
}

Journal::Journal() : Journal(journal_folder() / (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".json")) {}

std::unique_ptr<Journal> Journal::abandoned() {
  for (const QFileInfo& file : QDir(qt(journal_folder().string())).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
    std::unique_ptr<Journal> journal(new Journal(file.filePath().toStdString()));
    if (journal->lock_.tryLock()) return journal;
  }
  return nullptr;
}

void Journal::write(const UnsavedWork& work) {
  OrderedJson json{{"version", 1},
                   {"source", work.source},
                   {"digest", work.digest},
                   {"located", work.located.string()},
                   {"max_people", work.tracking.max_people},
                   {"capture_rate", work.capture_rate},
                   {"range", to_json(work.range)},
                   {"settled", work.settled}};
  if (const std::optional<LaneSpec>& lane = work.lane)
    json["lane"] = {{"model", lane->model.text}, {"backend", lane->backend}, {"detector", lane->detector.text}};
  for (const Box& box : work.tracking.boxes) json["boxes"].push_back({box.x, box.y, box.width, box.height});
  for (const Correction& change : work.corrections) {
    OrderedJson& entry = json["corrections"].emplace_back(OrderedJson{{"kind", change.kind},
                                                                      {"id", change.id},
                                                                      {"frame", change.frame},
                                                                      {"name", change.name},
                                                                      {"last_frame", change.last_frame},
                                                                      {"at", {change.at.x, change.at.y}}});
    if (change.other) entry["other"] = *change.other;
    if (change.scale) entry["scale"] = to_json(*change.scale);
    for (const auto& [frame, box] : change.anchors)
      entry["anchors"].push_back({{"frame", frame}, {"box", {box.x, box.y, box.width, box.height}}});
  }
  fs::create_directories(path_.parent_path());
  if (!lock_.isLocked()) lock_.tryLock();
  write_file(path_, to_text(json));
}

UnsavedWork Journal::read() const {
  const Json json = read_json(path_);
  return with_context(path_.string(), [&] {
    if (json.at("version") != 1) fail("it needs a newer posescope");
    UnsavedWork work{json.at("source"), json.at("digest"), json.at("located").get<std::string>()};
    if (const Json lane = json.value("lane", Json()); !lane.is_null())
      work.lane = {ModelSpec(lane.at("model").get<std::string>()), lane.at("backend"),
                   ModelSpec(lane.at("detector").get<std::string>())};
    work.capture_rate = json.value("capture_rate", 0.0);
    work.tracking.max_people = json.at("max_people");
    for (const std::array<float, 4> box : json.value("boxes", Json::array()))
      work.tracking.boxes.emplace_back(box[0], box[1], box[2], box[3]);
    for (const Json& change : json.value("corrections", Json::array())) {
      Correction& read = work.corrections.emplace_back(
          Correction{change.at("kind"), change.at("id"), {}, change.at("frame"), change.at("name")});
      if (read.kind == Correction::Kind::merge || read.kind == Correction::Kind::exchange)
        read.other = change.at("other").get<int>();
      read.last_frame = change.value("last_frame", read.last_frame);
      const auto at = change.value("at", std::array<float, 2>());
      read.at = {at[0], at[1]};
      if (change.contains("scale")) read.scale = parse_scale(change["scale"]);
      for (const Json& anchor : change.value("anchors", Json::array())) {
        const std::array<float, 4> box = anchor.at("box");
        read.anchors.push_back({anchor.at("frame"), {box[0], box[1], box[2], box[3]}});
      }
    }
    work.settled = json.value("settled", false);
    work.range = parse_range(json.at("range"));
    return work;
  });
}

void Journal::discard() {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

}  // namespace posescope
