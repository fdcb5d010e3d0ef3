"""The listed images as a Qt model. Rows are read lazily, a page at a time."""

import functools
from dataclasses import dataclass

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt

from app.domain.labels import ProjectImage
from app.state.session import Session

Index = QModelIndex | QPersistentModelIndex
_PAGE_SIZE = 50


@dataclass(frozen=True)
class ImageRow:
    image: ProjectImage
    box_count: int


class ImageListModel(QAbstractListModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._ids = session.image_ids
        self._get_page = functools.lru_cache(20)(self._read_page)
        session.list_changed.connect(self._reset_rows)
        session.edited.connect(self._refresh_rows)

    def get_row(self, row: int) -> ImageRow:
        return self._get_page(row // _PAGE_SIZE)[row % _PAGE_SIZE]

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._ids)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        return (
            self.get_row(index.row()).image.path.name
            if role == Qt.ItemDataRole.DisplayRole
            else None
        )

    def _read_page(self, page: int) -> list[ImageRow]:
        ids, store = self._ids[page * _PAGE_SIZE : (page + 1) * _PAGE_SIZE], self._session.store
        counts = store.count_image_boxes(ids)
        return [ImageRow(image, counts[image.id]) for image in store.iter_images(ids)]

    def _reset_rows(self) -> None:
        self.beginResetModel()
        self._ids = self._session.image_ids
        self._get_page.cache_clear()
        self.endResetModel()

    def _refresh_rows(self) -> None:
        self._get_page.cache_clear()
        if self._ids:
            self.dataChanged.emit(self.index(0), self.index(len(self._ids) - 1))
