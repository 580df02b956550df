"""Scipion reads its settings when it is imported, so they are made here first."""

import os
import tempfile
from pathlib import Path

home = tempfile.TemporaryDirectory(prefix="corral-scipion-")
hosts = Path(home.name, "config/hosts.conf")
hosts.parent.mkdir()
hosts.write_text("[localhost]\nPARALLEL_COMMAND = mpirun -np %_(JOB_NODES)d %_(COMMAND)s\n")
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    SCIPION_DOMAIN="pwem",
    SCIPION_HOME=home.name,
    SCIPION_USER_DATA=f"{home.name}/data",
    SCIPION_NOTIFY="False",
    SCIPION_CANCEL_XMIPP_BINDING_WARNING="1",
)
