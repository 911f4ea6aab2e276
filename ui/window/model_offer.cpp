#include "window/model_offer.h"

#include <QBoxLayout>

#include "models/default_model.h"
#include "state/settings.h"

namespace posescope {
namespace {

/// The first frames are slower than the rest, so the speed is known only after this many.
constexpr size_t frames_to_time = 30;

}  // namespace

ModelOffer::ModelOffer(LiveLanes& lanes, const ViewState& state, bool by_itself)
    : lanes_(lanes), by_itself_(by_itself) {
  setObjectName("Offer");
  text_->setTextFormat(Qt::PlainText);
  text_->setWordWrap(true);
  accept_->setObjectName("Accept");
  refuse_->setObjectName("Refuse");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(14, 6, 8, 6);
  row->addWidget(text_, 1);
  row->addWidget(accept_);
  row->addWidget(refuse_);
  hide();
  connect(state.better_model, &QAction::triggered, this, &ModelOffer::open);
  connect(accept_, &QPushButton::clicked, this, &ModelOffer::accept);
  connect(refuse_, &QPushButton::clicked, this, &ModelOffer::dismiss);
}

void ModelOffer::present(const SessionView& view, bool presenting) {
  setVisible(open_ && !presenting);
  const auto lane = std::ranges::find_if(view.lanes, [](const LaneView& candidate) {
    return candidate.spec.model == built_in_model && candidate.model && candidate.latency.network().p50 > 0;
  });
  if (lane == view.lanes.end() || view.replays()) return;
  flops_a_second_ = 1e3 * lane->model->graph.flops() / lane->latency.network().p50;

  if (!by_itself_ || presenting || lane->latency.samples().size() < frames_to_time) return;
  by_itself_ = false;
  if (default_model() == built_in_model && better_model(flops_a_second_).runs_live && claim_model_offer()) open();
}

void ModelOffer::open() {
  if (downloading_) return;
  const Offer offer = better_model(flops_a_second_);
  offered_ = offer.model;
  show_text(qt(offer.reason), "Download and use", "Not now");
  open_ = true;
  show();
}

void ModelOffer::show_text(const QString& text, const QString& accepting, const QString& refusing) {
  text_->setText(text);
  accept_->setText(accepting);
  accept_->setVisible(!accepting.isEmpty());
  refuse_->setText(refusing);
}

void ModelOffer::accept() {
  const auto work = [model = offered_](const CancelToken&, const Progress& progress) {
    use_model(model, progress);
    return model;
  };
  const auto failed = [this](const std::string& fault) {
    downloading_ = false;
    show_text(qt(fault), "Try again", "Close");
  };
  const auto told = [this](const std::string& activity, double fraction) {
    text_->setText(qt(fraction < 0 ? activity : fmt::format("{}: {:.0f}%", activity, 100 * fraction)));
  };
  show_text("Starting the download", "", "Cancel");
  downloading_ = true;
  jobs_.start(work, std::bind_front(&ModelOffer::switch_lanes, this), failed, told);
}

void ModelOffer::dismiss() {
  jobs_.abandon();
  downloading_ = open_ = false;
  hide();
}

void ModelOffer::switch_lanes(const ModelSpec& model) {
  dismiss();
  emit said(qt(model_title(model) + " is now your default model."));
  lanes_.change_all([&](LaneSpec& spec) {
    if (spec.model == built_in_model) spec.model = model;
  });
}

}  // namespace posescope
