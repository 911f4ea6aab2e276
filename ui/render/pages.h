#pragma once

#include "render/curves.h"

// These functions put figures on paper, as a picture or a PDF.
namespace posescope {

constexpr QSizeF page_size(1123, 794);  // This is A4 on its side, at 96 pixels to the inch.
inline const QRectF page_inside = QRectF({}, page_size).adjusted(40, 32, -40, -28);
inline const ChartColours page_colours{0xffffff, 0xe1e5ec, 0x151a24, 0x5b667a, 0x3456d1};

using PaintPage = std::function<void(QPainter&)>;

/// Tells whether the name asks for a picture, which has one page. Any other gets a PDF.
bool names_a_picture(const fs::path& path);

std::string encode_pages(const fs::path& path, const QString& title, const std::vector<PaintPage>& pages);

void paint_heading(QPainter& painter, const QString& title, const QString& below);

/// Paints small print, at the left and the right.
void paint_footing(QPainter& painter, const QString& note, const QString& origin);

}  // namespace posescope
