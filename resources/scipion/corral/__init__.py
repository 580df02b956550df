"""Scipion's plugin for Corral."""

import os
import shlex
from pathlib import Path
from typing import Any

import pwem
from pyworkflow.utils import Environ

__version__ = "0.1.0"

ALIGNER = "bin/xmipp_align_significant"
MPI_ALIGNER = "bin/xmipp_mpi_align_significant"


class Plugin(pwem.Plugin):
    _homeVar = "CORRAL_HOME"
    _pathVars = ["CORRAL_HOME"]
    _supportedVersions = [__version__]

    @classmethod
    def _defineVariables(cls) -> None:
        cls._defineEmVar("CORRAL_HOME", f"corral-{__version__}", "The folder that Corral is installed in")
        checkout = (Path(__file__).parent / "../../..").resolve()
        cls._defineVar("CORRAL_SOURCE", str(checkout), "The checkout of Corral that its programs are built from")

    @classmethod
    def getEnviron(cls) -> Environ:
        # Open MPI would hold each rank to one core, whatever its threads.
        return Environ({"OMPI_MCA_hwloc_base_binding_policy": "none", **os.environ})

    @classmethod
    def defineBinaries(cls, env: Any) -> None:
        script = shlex.quote(os.path.join(cls.getVar("CORRAL_SOURCE"), "corral"))
        env.addPackage(
            "corral", version=__version__, tar="void.tgz", commands=[(f"{script} install .", ALIGNER)], default=True
        )
