#include "render/pages.h"

#include <QBuffer>
#include <QPdfWriter>

#include "render/painter.h"

namespace posescope {
namespace {

QRectF line_of_page(double top, double height) { return {page_inside.left(), top, page_inside.width(), height}; }

}  // namespace

bool names_a_picture(const fs::path& path) {
  return extension_of(path) == ".png" || extension_of(path).starts_with(".jp");
}

std::string encode_pages(const fs::path& path, const QString& title, const std::vector<PaintPage>& pages) {
  const auto paint = [](QPainter& painter, const PaintPage& page) {
    painter.fillRect(QRectF({}, page_size), page_colours.paper);
    page(painter);
  };
  if (names_a_picture(path)) {
    QImage image((2 * page_size).toSize(), QImage::Format_RGB32);
    QPainter painter(&image);
    painter.scale(2, 2);
    paint(painter, pages.at(0));
    painter.end();
    return encode_picture(path, image);
  }
  QBuffer bytes;
  bytes.open(QIODevice::WriteOnly);
  QPdfWriter pdf(&bytes);
  pdf.setPageLayout({QPageSize(QPageSize::A4), QPageLayout::Landscape, {}});
  pdf.setResolution(96);
  pdf.setCreator("posescope");
  pdf.setTitle(title);
  QPainter painter(&pdf);
  for (const PaintPage& page : pages) {
    if (&page != pages.data()) pdf.newPage();
    paint(painter, page);
  }
  painter.end();
  return bytes.data().toStdString();
}

void paint_heading(QPainter& painter, const QString& title, const QString& below) {
  paint_text(painter, line_of_page(page_inside.top(), 28), title, typeface(22, true), page_colours.text);
  paint_text(painter, line_of_page(page_inside.top() + 30, 18), below, typeface(13), page_colours.muted);
}

void paint_footing(QPainter& painter, const QString& note, const QString& origin) {
  const QRectF line = line_of_page(page_inside.bottom() - 16, 16);
  paint_text(painter, line, note, typeface(11), page_colours.muted);
  paint_text(painter, line.adjusted(line.width() / 2 - 12, 0, 0, 0), origin, typeface(11), page_colours.muted,
             Qt::AlignRight);
}

}  // namespace posescope
