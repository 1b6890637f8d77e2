"""`gpnp notebooks DIR` says what it did, and loses nothing of the reader's."""

import errno
import io
import json
import os
import sys
from pathlib import Path

import pytest

from gpnp.chapters import folder, pages
from gpnp.cli import main


@pytest.fixture
def book(tmp_path, monkeypatch):
    """The installed book's files, which a test changes to stand for an upgrade."""
    files = dict.fromkeys("abcd", b"first edition")
    monkeypatch.setattr(pages, "files", lambda _: files)
    monkeypatch.chdir(tmp_path)
    return files


def held(name="out"):
    return {path.name: path.read_bytes() for path in Path(name).glob("[!.]*")}


def test_an_upgrade_replaces_only_what_the_reader_has_not_touched(book, capsys):
    def report():
        main(["notebooks", "out"])
        listed, summary = capsys.readouterr().out.split("\n\n")
        return [line.split(maxsplit=1)[1] for line in listed.splitlines()], summary

    assert report()[0] == [folder.WROTE] * 4
    assert report()[0] == [folder.CURRENT] * 4
    for name in "bce":
        Path("out", name).write_bytes(b"mine")
    Path("out/d").unlink()
    book.update(a=b"new", b=b"new", e=b"new")
    kept = [folder.KEPT_OLD, folder.KEPT, folder.WROTE, folder.KEPT_UNKNOWN]
    outcomes, summary = report()
    assert outcomes == [folder.UPDATED, *kept]
    assert "2 written, 0 already up to date, 3 kept" in summary and "rename yours" in summary
    assert report()[0][1] == folder.KEPT_OLD  # until the reader has taken the new version
    assert held() == book | dict.fromkeys("bce", b"mine")


def test_opening_a_notebook_is_not_an_edit_but_running_it_is(tmp_path):
    def notebook(source, outputs=(), kernel="Python 3", **metadata):
        metadata["kernelspec"] = {"name": "python3", "display_name": kernel}
        cells = [{"source": source, "outputs": outputs}]
        return json.dumps({"cells": cells, "metadata": metadata}).encode()

    list(folder.write_files(dict.fromkeys(["opened", "run"], notebook("old")), tmp_path))
    opened = notebook("old", kernel="Python 3 (ipykernel)", language_info={"version": "3.11"})
    (tmp_path / "opened").write_bytes(opened)
    (tmp_path / "run").write_bytes(notebook("old", ["0.5"]))
    outcomes = folder.write_files(dict.fromkeys(["opened", "run"], notebook("new")), tmp_path)
    assert dict(outcomes) == {"opened": folder.UPDATED, "run": folder.KEPT_OLD}


@pytest.mark.parametrize("record", [None, b"", b"[1]", b"null", b'{"a": []}', b"\xff"])
def test_without_a_sound_record_nothing_is_overwritten(book, record):
    Path("out").mkdir()
    Path("out/a").write_bytes(b"mine")
    if record is not None:
        Path("out", folder.RECORD).write_bytes(record)
    main(["notebooks", "out"])
    assert held() == book | {"a": b"mine"}


@pytest.mark.skipif(os.name == "nt", reason="Windows restricts symbolic links")
def test_a_folder_or_a_broken_link_with_a_chapters_name_is_kept(book):
    Path("out/a").mkdir(parents=True)
    Path("out/b").symlink_to("elsewhere")
    outcomes = dict(folder.write_files(book, Path("out")))
    assert outcomes["a"] == outcomes["b"] == folder.KEPT_UNKNOWN
    assert Path("out/a").is_dir() and Path("out/b").is_symlink()


def test_any_name_will_do_even_if_the_console_cannot_show_it(book, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stdout", console)
    main(["notebooks", "my notes/高斯"])
    assert held("my notes/高斯") == book
    console.seek(0)
    assert 'jupyter lab "my notes' in console.read()


@pytest.mark.parametrize("target", ["notes.txt", "notes.txt/deeper"])
def test_a_file_is_refused(book, target):
    Path("notes.txt").write_bytes(b"mine")
    with pytest.raises(SystemExit, match="^gpnp: notes.txt is a file. Name a folder"):
        main(["notebooks", target])
    assert held(".") == {"notes.txt": b"mine"}


def test_the_books_own_folder_is_refused(book, monkeypatch):
    monkeypatch.setattr(pages, "book_folder", lambda: Path("book").resolve())
    with pytest.raises(SystemExit, match="own sources"):
        main(["notebooks", "book"])


@pytest.mark.parametrize("code", [errno.EACCES, errno.ENOSPC])
def test_a_failed_write_is_explained_and_leaves_the_folder_as_it_was(book, monkeypatch, code):
    main(["notebooks", "out"])
    before = held()
    book["a"] = b"new"

    def fail(path, content):  # simulated, since no permission stops root
        path.touch()
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(SystemExit, match=f"in out: {os.strerror(code)}.*Choose a folder"):
        main(["notebooks", "out"])
    assert held() == before
    assert set(os.listdir("out")) == {*before, folder.RECORD}
