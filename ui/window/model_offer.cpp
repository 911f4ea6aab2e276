#include "window/model_offer.h"

#include <QBoxLayout>

#include "base/assign_if_changed.h"
#include "models/default_model.h"
#include "state/settings.h"

namespace posescope {
namespace {

/// The first frames are slower than the rest, so the speed is known only after this many.
constexpr size_t frames_to_time = 30;

}  // namespace

ModelOffer::ModelOffer(Document& document, bool by_itself) : document_(document), by_itself_(by_itself) {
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
  connect(&document, &Document::better_model_wanted, this, &ModelOffer::open);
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
  if (download_) return;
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
  // What a job reports is dropped once it has been cancelled, since another may have started.
  const auto post = [this](const CancelToken& cancel, const std::function<void()>& news) {
    const auto tell = [=] {
      if (!cancel.cancelled()) news();
    };
    QMetaObject::invokeMethod(this, tell, Qt::QueuedConnection);
  };
  const auto work = [this, post, model = offered_](const CancelToken& cancel) {
    std::string shown;
    use_model(model, [&](const std::string& activity, double fraction) {
      cancel.throw_if_cancelled();
      if (assign_if_changed(shown, fraction < 0 ? activity : fmt::format("{}: {:.0f}%", activity, 100 * fraction)))
        post(cancel, [this, line = qt(shown)] { text_->setText(line); });
    });
    QMetaObject::invokeMethod(
        this, [this, model] { switch_lanes(model); }, Qt::QueuedConnection);
  };
  const auto failed = [this, post](const std::string& fault, const CancelToken& cancel) {
    post(cancel, [this, fault] {
      download_.reset();
      show_text(qt(fault), "Try again", "Close");
    });
  };
  show_text("Starting the download", "", "Cancel");
  download_ = jobs_.start(work, failed);
}

void ModelOffer::dismiss() {
  if (download_) download_->cancel();
  download_.reset();
  open_ = false;
  hide();
}

void ModelOffer::switch_lanes(const ModelSpec& model) {
  dismiss();
  emit said(qt(model_title(model) + " is now your default model."));
  document_.session().lanes().change_all([&](LaneSpec& spec) {
    if (spec.model == built_in_model) spec.model = model;
  });
}

}  // namespace posescope
