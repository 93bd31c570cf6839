import re

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QTextDocument, QTextTable
from PySide6.QtTest import QTest

from evalgui.gui.window.manual import ManualDialog
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.manual import MANUAL_DIRECTORY, read_page


def open_manual(app):
    app.press_shortcut("F1")
    return app.find_dialog(ManualDialog)


def press_manual_shortcut(app, manual, shortcut):
    QTest.qWaitForWindowActive(manual)
    QTest.keySequence(manual, shortcut)
    app.wait_until_idle()


def click_text(app, reader, text):
    cursor = reader.document().find(text)
    cursor.setPosition(cursor.selectionStart() + 2)
    reader.setTextCursor(cursor)
    app.click_widget(reader.viewport(), reader.cursorRect().center())


def test_links_page_list_and_back_button_navigate(app):
    manual = open_manual(app)
    reader = manual.browser
    assert "python3 run.py" in reader.toPlainText()
    click_text(app, reader, "Analyst's guide")
    assert reader.toPlainText().startswith("Analyst's guide")
    assert manual.page_list.currentItem().text() == "Analyst's guide"
    image = reader.document().resource(QTextDocument.ImageResource, QUrl("images/decide.png"))
    assert 0 < image.width() <= reader.viewport().width()

    app.click_widget(manual.back_button)
    assert reader.source().fileName() == "README.md" and not manual.back_button.isEnabled()
    QTest.keyClick(manual.page_list, Qt.Key.Key_End)
    QTest.keyClick(manual.page_list, Qt.Key.Key_Up)
    assert reader.source().fileName() == "licences.md"
    click_text(app, reader, "build it again")
    assert reader.cursorForPosition(QPoint(40, 12)).block().text() == "The portable folder"


def test_external_url_is_never_opened(app, monkeypatch):
    reader, opened_urls = open_manual(app).browser, []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened_urls.append)
    reader.open_page(QUrl.fromLocalFile(MANUAL_DIRECTORY / "docs" / "licences.md"))
    click_text(app, reader, "https://")
    assert reader.source().fileName() == "licences.md" and opened_urls == []
    assert not reader.openLinks() and not reader.openExternalLinks()


def test_arabic_manual_opens_arabic_page_with_mirrored_tables(app_factory):
    app = app_factory("ar")
    manual = open_manual(app)
    document = manual.browser.document()
    assert manual.browser.source().fileName() == "README.ar.md"
    assert "<div" not in document.toPlainText()
    assert document.find("يلزمك").block().textDirection() == Qt.LayoutDirection.RightToLeft
    assert document.find("run.py").block().textDirection() == Qt.LayoutDirection.LeftToRight
    table = [
        frame for frame in document.rootFrame().childFrames() if isinstance(frame, QTextTable)
    ][-1]
    assert strip_bidi_controls(table.cellAt(0, 1).firstCursorPosition().block().text()) == "الصفحة"

    press_manual_shortcut(app, manual, "Ctrl+L")
    assert manual.browser.source().fileName() == "README.md"
    assert manual.windowTitle() == "evalgui manual"


def test_link_color_follows_theme(app):
    manual = open_manual(app)
    reader = manual.browser
    press_manual_shortcut(app, manual, "Ctrl+Shift+D")
    color = reader.document().find("Analyst's guide").charFormat().foreground().color()
    assert app.state.is_dark and color.name() == app.store.theme.get_color("accent")


def test_search_wraps_around_and_keeps_manual_open(app):
    manual = open_manual(app)
    for text in "Credits", "desktop app":
        app.enter_text(manual.search_field, text)
        assert manual.browser.textCursor().selectedText() == text
    assert manual.isVisible()


def test_documented_shortcuts_exist(app):
    html = read_page(MANUAL_DIRECTORY / "docs" / "analyst.md").html
    documented_shortcuts = set(re.findall(r"Ctrl(?:\+\w+)+|\bF\d\b", html))
    actions = app.window.findChildren(QAction)
    assert len(documented_shortcuts) > 15
    assert (
        documented_shortcuts
        - {shortcut.toString() for action in actions for shortcut in action.shortcuts()}
        == set()
    )
