"""Open the notebooks in JupyterLab. Options are passed on to `jupyter lab`."""

import json
import os
import sys
from pathlib import Path

from jupyterlab.labapp import main

from tools import BUILD, ROOT, contents

NBGRADER_SERVERS = ["formgrader", "validate_assignment", "assignment_list", "course_list"]


def hide_nbgrader(folder: Path) -> None:
    """`course` and `test` install nbgrader. Switch off its menu and buttons for this server."""
    servers = {f"nbgrader.server_extensions.{name}": False for name in NBGRADER_SERVERS}
    settings = {
        "labconfig/page_config.json": {"disabledExtensions": {"@jupyter/nbgrader": True}},
        "jupyter_server_config.d/nbgrader.json": {"ServerApp": {"jpserver_extensions": servers}},
    }
    for name, setting in settings.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(setting), "utf-8")
    paths = [str(folder), os.environ.get("JUPYTER_CONFIG_PATH")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, paths))


if __name__ == "__main__":
    hide_nbgrader(BUILD / "jupyter")
    welcome = contents.pages()[0].relative_to(ROOT).as_posix()
    options = [f"--ServerApp.root_dir={ROOT}", f"--LabApp.default_url=/lab/tree/{welcome}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        options.append("--allow-root")
    print("The notebooks are stored without pictures: choose Run > Run All Cells.", flush=True)
    main([*options, *sys.argv[1:]])
