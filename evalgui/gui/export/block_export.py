"""Copies one table or chart to the clipboard, or saves it to a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu

from evalgui.gui.core.app_context import AppContext
from evalgui.gui.export.output_files import (
    get_default_file_stem,
    prompt_output_path,
    show_notification,
    write_file_async,
)
from evalgui.views.core.blocks import Table
from evalgui.views.core.chart import Chart, Matrix

ImageFormat = Literal["png", "svg", "pdf"]


def copy_text(app_context: AppContext, format_text: Callable[[], str]) -> None:
    """Call `format_text` in a worker thread and copy its result to the clipboard."""

    def on_formatted(text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        show_notification(app_context, app_context.localizer.translate("sharing.copied"))

    app_context.scheduler.submit("copy", format_text, on_formatted)


def copy_block(app_context: AppContext, block: Table | Chart | Matrix) -> None:
    """Copy a `Chart` as an image, and a `Table` or `Matrix` as tab-separated text."""
    if isinstance(block, Chart):
        _copy_image(app_context, block)
    else:
        from evalgui.export.tables import format_tsv

        copy_text(app_context, partial(format_tsv, block, app_context.localizer))


def _create_image_encoder(
    app_context: AppContext, plot: Chart | Matrix, image_format: ImageFormat
) -> Callable[[], bytes]:
    """Render `plot` in the GUI thread and return a function that encodes it as `image_format`.

    The returned function can run in a worker thread.
    """
    from evalgui.charts.export import render_pdf

    pdf_bytes = render_pdf(plot, app_context.localizer)

    def encode_image() -> bytes:
        from evalgui.charts.typesetter import convert_pdf

        return convert_pdf(pdf_bytes, image_format)

    return encode_image


def _copy_image(app_context: AppContext, plot: Chart | Matrix) -> None:
    def on_encoded(image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        show_notification(app_context, app_context.localizer.translate("sharing.copied"))

    encode_image = _create_image_encoder(app_context, plot, "png")
    app_context.scheduler.submit("copy", lambda: QImage.fromData(encode_image()), on_encoded)


def _save_image(
    app_context: AppContext, plot: Chart | Matrix, image_format: ImageFormat, path: Path
) -> None:
    write_file_async(app_context, path, _create_image_encoder(app_context, plot, image_format))


def create_export_menu(
    app_context: AppContext, block: Table | Chart | Matrix, view_id: str
) -> QMenu:
    """Return the copy and save menu of `block`. `view_id` is part of the suggested file names."""
    from evalgui.export import tables

    localizer, menu = app_context.localizer, QMenu(app_context.window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    stem = f"{get_default_file_stem(app_context.store.state.dataset)}-{view_id}"

    def add_action(text: str, callback: Callable[[], object]) -> None:
        menu.addAction(text).triggered.connect(lambda: callback())

    def add_save_action(extension: str, save_file: Callable[[Path], object]) -> None:
        text = localizer.translate("sharing.save_as_kind", kind=extension.upper())
        add_action(text, partial(prompt_output_path, app_context, f"{stem}.{extension}", save_file))

    if not isinstance(block, Chart):
        table = block
        add_action(
            localizer.translate("sharing.copy_table"), partial(copy_block, app_context, table)
        )
        add_action(
            localizer.translate("sharing.copy_markdown"),
            partial(copy_text, app_context, partial(tables.format_markdown_table, table)),
        )
        add_action(
            localizer.translate("sharing.copy_latex"),
            partial(copy_text, app_context, partial(tables.format_latex_table, table)),
        )
        add_save_action(
            "csv",
            lambda path: write_file_async(
                app_context, path, partial(tables.encode_csv, table, localizer)
            ),
        )
        menu.addSeparator()
    if not isinstance(block, Table):
        add_action(
            localizer.translate("sharing.copy_picture"), partial(_copy_image, app_context, block)
        )
        for image_format in get_args(ImageFormat):
            add_save_action(image_format, partial(_save_image, app_context, block, image_format))
    return menu
