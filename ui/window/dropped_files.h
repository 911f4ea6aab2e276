#pragma once

#include <QUrl>

#include "base/callbacks.h"
#include "media/source_spec.h"

namespace posescope {

/// Returns the sources that were dropped. A folder that has videos stands for those, less any that posescope drew.
/// `warn` hears what is passed over.
std::vector<SourceSpec> dropped_sources(const QList<QUrl>& urls, const Warn& warn);

}  // namespace posescope
