#pragma once

#include <QUrl>

#include "media/source_spec.h"

namespace posescope {

/// Returns the sources that were dropped. A folder that has videos stands for those, less any that posescope drew.
std::vector<SourceSpec> dropped_sources(const QList<QUrl>& urls);

}  // namespace posescope
