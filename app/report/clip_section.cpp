// The report's section on the whole clip: its table, the curves of disagreement, and the worst frames.
#include <QBuffer>
#include <QPainter>
#include <fmt/ranges.h>

#include "inference/face_finder.h"
#include "report/report.h"

namespace posescope::app {
namespace {

using Moment = Disagreement::Moment;

/// Each lane's picture is as private as that lane alone would leave it, and also spares the other's heads.
cv::Mat private_image(Result result, const Result& other, Privacy privacy) {
  if (privacy == Privacy::faces) result.faces = find_faces(result.frame.image, result.people);
  std::ranges::transform(other.people, std::back_inserter(result.removed_heads), head_of);
  return private_picture(result, privacy);
}

/// Returns the part of the frame around the person on whom the lanes differ most.
QRectF focus_of(const Moment& moment) {
  QRectF focus;
  for (const Result* result : {moment.first.get(), moment.own.get()}) {
    const Detection* person = find_same_person(result->people, {{.id = moment.agreement.worst_id}});
    if (person != nullptr) focus |= to_qt(expanded(person->box, std::max(0.25F * size_of(*person), 24.0F)));
  }
  const QRectF whole(0, 0, moment.frame().size().width, moment.frame().size().height);
  return focus.intersects(whole) ? focus & whole : whole;
}

/// Returns a JPEG of the first lane's unsmoothed poses beside the other's.
std::string picture_of(const Moment& moment, Privacy privacy) {
  constexpr int side = 400, gap = 4;
  QImage canvas(2 * side + gap, side, QImage::Format_RGB32);
  canvas.fill(0x07090d);
  QPainter painter(&canvas);
  painter.setRenderHint(QPainter::Antialiasing);
  const QRectF focus = focus_of(moment);
  const double scale = side / std::max(focus.width(), focus.height());
  const std::array results{moment.first.get(), moment.own.get()};
  for (const int i : {0, 1}) {
    const QRectF pane(i * (side + gap), 0, side, side);
    const QTransform view = QTransform::fromTranslate(pane.center().x(), pane.center().y())
                                .scale(scale, scale)
                                .translate(-focus.center().x(), -focus.center().y());
    painter.setClipRect(pane);
    FramePainter().paint(painter, private_image(*results[i], *results[1 - i], privacy), view, pane);
    for (Detection person : results[i]->people) {
      person.keypoints = person.measured();
      painter.setOpacity(person.id == moment.agreement.worst_id ? 1 : 0.4);
      paint_skeleton(painter, person, view, default_confidence);
    }
    painter.setOpacity(1);
  }
  QBuffer bytes;
  canvas.save(&bytes, "jpg", 82);
  return bytes.data().toStdString();
}

/// Where the lanes agree, one frame is enough to show it.
std::vector<Moment> worth_showing(const ClipLane& lane) {
  std::vector<Moment> moments;
  for (const Moment& moment : lane.disagreement.worst()) {
    if (moments.empty() || !moment.agreement.holds()) moments.push_back(moment);
  }
  return moments;
}

std::string anchor_of(size_t lane, const Moment& moment) {
  return fmt::format("lane-{}-frame-{}", lane, moment.frame().index);
}

void add_table(const Report& report, Page& page) {
  const Clip& clip = report.clip;
  const auto pixels = [](std::optional<double> value) { return value ? fmt::format("{:.2f}", *value) : "–"; };
  Rows rows{{"lane", "people a frame", "joint distance, px", "jitter, px", "frames apart", "frame ms"}};
  for (size_t i = 0; i < report.lanes.size(); ++i) {
    const ClipLane& lane = clip.lanes[i];
    const BenchLane& timing = report.lanes[i].timing;
    rows.push_back({report.lanes[i].name, fmt::format("{:.2f}", lane.people_a_frame), pixels(lane.distance_px),
                    pixels(lane.jitter_px), i == 0 ? "–" : std::to_string(lane.frames_apart), frame_time_text(timing)});
  }
  page.blocks.emplace_back(Page::Table{rows});
  const std::string method = fmt::format(
      "This is {} {} frames, before any smoothing. The distance is from the first lane, and the jitter is from the "
      "line between a joint's places in the frames around it; both are medians. Frames are apart if their people "
      "differ, or someone's joints by a twentieth of their size. Lanes of one model that needs a detector share "
      "their people and crops.",
      clip.is_whole ? "all" : "the first", clip.frames);
  page.blocks.emplace_back(Page::Paragraph{method});
}

void add_lane(const Report& report, size_t index, Page& page, std::vector<Page::Paragraph>& findings) {
  const ClipLane& lane = report.clip.lanes[index];
  const std::string &name = report.lanes[index].name, &first = report.lanes[0].name;
  const std::vector<Moment> moments = worth_showing(lane);
  if (moments.empty()) return;
  page.blocks.emplace_back(Page::Heading{name + " against " + first, 3});
  Page::Curve curve{.label = "Mean joint distance, px", .mark_label = "people differ"};
  for (const Disagreement::Point& point : lane.disagreement.curve())
    curve.points.push_back({point.frame, point.distance, point.people_differ});
  std::vector<int64_t> apart;
  for (const Moment& moment : moments) {
    curve.links.push_back({{moment.frame().index, moment.agreement.distance}, anchor_of(index, moment)});
    if (moment.agreement.people_differ() || moment.agreement.severity > Clip::apart)
      apart.push_back(moment.frame().index);
  }
  if (curve.points.size() > 1) page.blocks.emplace_back(curve);
  for (const Moment& moment : moments) {
    const Frame& frame = moment.frame();
    const std::string when = frame.still ? last_name(frame.file) : fmt::format("{:.2f} s", frame.time);
    page.blocks.emplace_back(Page::Picture{anchor_of(index, moment),
                                           fmt::format("Frame {}, {}: {}.", frame.index, when, moment.agreement.text()),
                                           {first, name},
                                           picture_of(moment, report.privacy)});
  }
  if (apart.empty()) return;
  std::ranges::sort(apart);
  const bool is_one_model = report.lanes[index].spec.model == report.lanes[0].spec.model;
  findings.push_back({fmt::format("{} is plainly apart from {} on {} of {} frames, and most on {}.", name, first,
                                  lane.frames_apart, report.clip.frames, fmt::join(apart, ", ")),
                      is_one_model ? Page::Tone::bad : Page::Tone::doubtful, anchor_of(index, moments[0])});
}

}  // namespace

void add_clip(const Report& report, Page& page, std::vector<Page::Paragraph>& findings) {
  if (!report.clip.fault.empty())
    findings.push_back({"The comparison stopped " + report.clip.fault + ".", Page::Tone::bad});
  page.blocks.emplace_back(Page::Heading{"On the clip"});
  add_table(report, page);
  for (size_t lane = 1; lane < report.lanes.size(); ++lane) add_lane(report, lane, page, findings);
}

}  // namespace posescope::app
