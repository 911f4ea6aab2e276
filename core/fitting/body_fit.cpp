#include "fitting/body_fit.h"

#include <Eigen/SparseCholesky>

#include "fitting/body_cost.h"
#include "kinematics/signs.h"

namespace posescope {
namespace {

constexpr double build_sigma = 0.03;       // People's bones differ from the usual by this many metres.
constexpr double acceleration_sigma = 20;  // This is along the line of sight, in metres a second squared.
constexpr double longest_step = 0.25;      // Frames that are more seconds apart say nothing of each other.
constexpr double damping = 30;             // This keeps a step of the solver to a few decimetres.
constexpr double settled_weight = 1e9, nearest = 0.1;
constexpr int steps = 16;

/// Holds the normal equations. Each frame's distances come in turn and the lengths last, which makes the matrix a band
/// with a border. Its Cholesky factor then has that shape too, so time and memory are linear.
struct Equations {
  using Matrix = Eigen::SparseMatrix<double>;

  Eigen::VectorXd slope;
  Matrix curvature;  // Only the lower triangle is filled.

  explicit Equations(Eigen::Index frames)
      : slope(frames * fitted_joints + fitted_lengths), curvature(slope.size(), slope.size()) {
    constexpr int later_frames = 2;
    curvature.reserve(Eigen::VectorXi::Constant(slope.size(), frame_unknowns + later_frames));
  }

  void clear() {
    slope.setZero();
    for (Eigen::Index column = 0; column < curvature.cols(); ++column) {
      for (Matrix::InnerIterator entry(curvature, column); entry; ++entry) entry.valueRef() = 0;
    }
  }

  void add(Eigen::Index frame, const FrameCost& cost) {
    const auto place = [&](int unknown) {
      return unknown < fitted_joints ? frame * fitted_joints + unknown : slope.size() - frame_unknowns + unknown;
    };
    for (int column = 0; column < frame_unknowns; ++column) {
      slope[place(column)] += cost.slope[column];
      for (int row = column; row < frame_unknowns; ++row)
        curvature.coeffRef(place(row), place(column)) += cost.curvature(row, column);
    }
  }
};

/// Adds the cost of each joint's acceleration at the middle one of three frames.
void add_acceleration(std::span<const Observation, 3> three, Eigen::Index first, const Eigen::VectorXd& unknowns,
                      Equations& equations) {
  constexpr double shortest_step = 1e-3;
  const double before = std::max(shortest_step, three[1].pose.time - three[0].pose.time),
               after = std::max(shortest_step, three[2].pose.time - three[1].pose.time);
  if (std::max(before, after) > longest_step) return;
  const Eigen::Vector3d shares =
      Eigen::Vector3d(1 / before, -1 / before - 1 / after, 1 / after) * 2 / (before + after) / acceleration_sigma;
  for (int joint = 0; joint < fitted_joints; ++joint) {
    const auto place = [&](int frame) { return (first + frame) * fitted_joints + joint; };
    const double miss = shares.dot(Eigen::Vector3d(unknowns[place(0)], unknowns[place(1)], unknowns[place(2)]));
    for (int column = 0; column < 3; ++column) {
      equations.slope[place(column)] += shares[column] * miss;
      for (int row = column; row < 3; ++row)
        equations.curvature.coeffRef(place(row), place(column)) += shares[row] * shares[column];
    }
  }
}

/// Returns the distances that a pose has already, or else a first guess.
PerJoint start_of(const Observation& seen) {
  PerJoint distances = first_distances(seen);
  const Pose& person = *seen.pose.person;
  for (int joint = 0; is_settled(person) && joint < fitted_joints; ++joint) {
    const Keypoint* keypoint = person.joint(body_joints[joint]);
    if (keypoint != nullptr && std::isfinite(keypoint->depth)) distances[joint] = keypoint->depth / seen.rays(2, joint);
  }
  return distances;
}

/// Returns every frame's distances, and then the lengths.
Eigen::VectorXd solve(std::span<const Observation> all) {
  const Eigen::Index frames = std::ssize(all), joints = frames * fitted_joints;
  Eigen::VectorXd unknowns(joints + fitted_lengths);
  const auto distances = [&](Eigen::Index frame) { return unknowns.segment<fitted_joints>(frame * fitted_joints); };
  for (Eigen::Index frame = 0; frame < frames; ++frame) distances(frame) = start_of(all[frame]);
  unknowns.tail<fitted_lengths>() = usual_lengths();

  Equations equations(frames);
  Eigen::SimplicialLDLT<Equations::Matrix, Eigen::Lower, Eigen::NaturalOrdering<int>> solver;
  for (int step = 0; step < steps; ++step) {
    equations.clear();
    const Lengths lengths = unknowns.tail<fitted_lengths>();
    for (Eigen::Index frame = 0; frame < frames; ++frame) {
      FrameCost cost = frame_cost(all[frame], distances(frame), lengths);
      const double stiffness = is_settled(*all[frame].pose.person) ? settled_weight : damping;
      cost.curvature.diagonal().head<fitted_joints>().array() += stiffness;
      // A network's error in a length is the same in every frame, so more frames don't outweigh the usual build.
      cost.curvature.diagonal().tail<fitted_lengths>().array() += 1 / (build_sigma * build_sigma);
      cost.slope.tail<fitted_lengths>() += (lengths - usual_lengths()) / (build_sigma * build_sigma);
      equations.add(frame, cost);
      if (frame + 2 < frames) add_acceleration(all.subspan(frame).first<3>(), frame, unknowns, equations);
    }
    if (step == 0) solver.analyzePattern(equations.curvature);
    solver.factorize(equations.curvature);
    unknowns -= solver.solve(equations.slope);
    unknowns.head(joints) = unknowns.head(joints).cwiseMax(nearest);
  }
  return unknowns;
}

}  // namespace

std::vector<TimedPose> fit_body(std::span<const TimedPose> track) {
  const std::vector<Observation> all = observations_of(track);
  if (all.empty()) return {};
  const Eigen::VectorXd unknowns = solve(all);
  std::vector<TimedPose> fitted;
  for (Eigen::Index first = 0; const Observation& seen : all) {
    const PerJoint depths = unknowns.segment<fitted_joints>(first).cwiseProduct(seen.rays.row(2).transpose());
    first += fitted_joints;
    Pose& person = *fitted.emplace_back(seen.pose).person;
    if (is_settled(person)) continue;
    person.measures.lens = Lens::usual(seen.pose.frame);
    for (int joint = 0; joint < fitted_joints; ++joint) {
      const int index = person.skeleton->find(body_joints[joint]);
      const double as_saved = std::round(depths[joint] * depth_resolution) / depth_resolution;
      if (index >= 0) person.keypoints[index].depth = static_cast<float>(as_saved);
    }
  }
  return fitted;
}

}  // namespace posescope
