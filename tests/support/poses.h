#pragma once

#include "pose/detection.h"

namespace posescope::test {

/// A figure 100 pixels tall, with each pair of joints on a level of its own.
inline Detection pose_at(Point centre) {
  static const auto skeleton = std::make_shared<Skeleton>(Skeleton{coco_joints(), {}});
  Detection person{{.score = 0.9F, .skeleton = skeleton}};
  person.crop = person.next_crop = {centre, {130, 130}};
  for (int joint = 0; joint < 17; ++joint)
    person.keypoints.push_back(
        {centre + Point(cv::Point(joint == 0 ? 0 : joint % 2 * 20 - 10, (joint + 1) / 2 * 25 / 2 - 50)), 0.9F});
  person.box = box_around(person.keypoints);
  return person;
}

/// The filters get their people from the tracker, which has given each an id.
inline Detection with_id(Detection person, int id = 1) {
  person.id = id;
  return person;
}

}  // namespace posescope::test
