"""A horizontal layout that wraps its widgets onto several lines."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QLayout, QLayoutItem, QSizePolicy, QStyle, QWidget


def _stretch_expanding_items(line: list[tuple[QLayoutItem, QRect]], width: int) -> None:
    """Widen the expanding items of `line` equally, each to at most three times its width."""
    expanding = QSizePolicy.Policy.Expanding
    widgets = [item.widget() for item, _ in line]
    expanding_flags = [
        bool(widget and widget.sizePolicy().horizontalPolicy() is expanding) for widget in widgets
    ]
    if not any(expanding_flags):
        return
    width_per_item, offset = (width - line[-1][1].right() - 1) // sum(expanding_flags), 0
    for (_, item_rect), is_expanding in zip(line, expanding_flags, strict=True):
        extra = min(width_per_item, 2 * item_rect.width()) if is_expanding else 0
        item_rect.adjust(offset, 0, offset + extra, 0)
        offset += extra


class FlowLayout(QLayout):
    def __init__(self, parent: QWidget, item_spacing: int = 12, line_spacing: int = 4) -> None:
        super().__init__(parent)
        self._items: list[QLayoutItem] = []
        self._height_cache: dict[int, int] = {}
        self._item_spacing, self._line_spacing = item_spacing, line_spacing
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        if width not in self._height_cache:
            bottoms = (item_rect.bottom() + 1 for _, item_rect in self._compute_item_rects(width))
            self._height_cache[width] = max(bottoms, default=0)
        return self._height_cache[width]

    def invalidate(self) -> None:
        self._height_cache = {}
        super().invalidate()

    def sizeHint(self) -> QSize:
        return QSize(60, self.heightForWidth(1 << 20))

    def minimumSize(self) -> QSize:
        return self.sizeHint()

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        parent = self.parentWidget()
        assert parent is not None
        for item, item_rect in self._compute_item_rects(rect.width()):
            item_rect.translate(rect.topLeft())
            item.setGeometry(QStyle.visualRect(parent.layoutDirection(), rect, item_rect))

    def _compute_item_rects(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        lines: list[list[tuple[QLayoutItem, QRect]]] = [[]]
        x = 0
        for item in self._items:
            if item.isEmpty():
                continue
            size = item.sizeHint().boundedTo(QSize(width, 1 << 20))
            if x and x + size.width() > width:
                lines.append([])
                x = 0
            lines[-1].append((item, QRect(QPoint(x, 0), size)))
            x += size.width() + self._item_spacing
        y = 0
        for line in lines:
            _stretch_expanding_items(line, width)
            height = max((item_rect.height() for _, item_rect in line), default=0)
            for _, item_rect in line:
                item_rect.moveTop(y + (height - item_rect.height()) // 2)
            y += height + self._line_spacing
        return [entry for line in lines for entry in line]
