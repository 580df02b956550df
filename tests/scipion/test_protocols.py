"""Both protocols in a real Scipion project, against planted poses."""

import os
import shutil
import subprocess
from pathlib import Path

import mrcfile
import numpy as np
import pytest
from corral import Plugin
from corral.protocols import CorralProtAssignAngles, CorralProtClassify2D
from planted import MOVES, PIXEL, REFERENCES, VIEWS, assert_close, noisy_particles, projection
from pwem import Config, Domain
from pwem.objects import Acquisition, CTFModel, Particle, SetOfParticles, Transform
from pwem.protocols import ProtImportAverages, ProtImportParticles
from pyworkflow.project import Manager
from scipion.install.funcs import Environment

BLANK_ID, DISABLED_ID = 3, 5
KEPT_IDS = sorted(set(MOVES) - {BLANK_ID, DISABLED_ID})


def launch(project, protocol, **values):
    run = project.newProtocol(protocol, **values)
    project.launchProtocol(run, wait=True)
    assert run.isFinished(), "".join(Path(path).read_text() for path in run.getLogPaths()[:2])
    return run


def imported(project, stack, images, describe):
    """A set of particles, each completed by `describe`, by way of Scipion's own format."""
    mrcfile.write(stack, np.array(images, np.float32))
    optics = Acquisition(voltage=300, sphericalAberration=2.7, amplitudeContrast=0.1, magnification=50000)
    written = SetOfParticles(filename=f"{stack}.sqlite")
    written.setSamplingRate(PIXEL)
    written.setAcquisition(optics)
    for number in range(1, len(images) + 1):
        particle = Particle(location=(number, os.path.abspath(stack)))
        describe(number, particle)
        written.append(particle)
    written.write()
    written.close()
    source = {"importFrom": ProtImportParticles.IMPORT_FROM_SCIPION, "sqliteFile": os.path.abspath(f"{stack}.sqlite")}
    return launch(project, ProtImportParticles, samplingRate=PIXEL, **source).outputParticles


@pytest.fixture(scope="module")
def project():
    Domain.getPlugins()
    project = Manager().createProject("corral")
    os.chdir(project.path)
    return project


@pytest.fixture(scope="module")
def particles(project):
    def describe(number, particle):
        particle.setEnabled(number != DISABLED_ID)
        particle.setCTF(CTFModel(defocusU=15000, defocusV=14000, defocusAngle=30))

    images = noisy_particles()
    images[BLANK_ID - 1] = 0
    return imported(project, "Ann's particles.mrcs", images, describe)


@pytest.fixture(scope="module")
def gallery(project):
    def describe(number, particle):
        particle.setTransform(Transform(VIEWS[number - 1]))

    return imported(project, "gallery.mrcs", [projection(view) for view in VIEWS], describe)


@pytest.fixture(params=[False, True], ids=["cpu", "cuda"])
def use_gpu(request):
    if request.param and not shutil.which("nvidia-smi"):
        pytest.skip("no GPU")
    return request.param


def imported_averages(project, stack, images, pixel):
    mrcfile.write(stack, np.array(images, np.float32))
    return launch(project, ProtImportAverages, filesPath=os.path.abspath(stack), samplingRate=pixel).outputAverages


@pytest.mark.parametrize("ranks", [1, 2])
def test_assigned_angles_are_the_planted_ones(project, particles, gallery, ranks, use_gpu):
    inputs = {"inputParticles": particles, "inputReferences": gallery}
    run = launch(project, CorralProtAssignAngles, **inputs, mirror=True, useGpu=use_gpu, numberOfMpi=ranks)
    log = Path(run.getStdoutLog()).read_text()
    assert ("the first of 2 ranks" in log) == (ranks == 2)
    assert ("CPU," not in log) == use_gpu
    assert run.outputParticles.hasAlignmentProj()
    assert sorted(run.outputParticles.getIdSet()) == KEPT_IDS
    for particle in run.outputParticles:
        number = particle.getObjId()
        assert_close(particle.getTransform().getMatrix(), VIEWS[number % REFERENCES] @ MOVES[number])
        assert particle.getCTF().getDefocusV() == 14000
    assert "6 references" in run.summary()[0]


def test_classes_hold_their_particles_aligned_and_can_be_the_next_references(project, particles, use_gpu):
    references = imported_averages(project, f"averages_{use_gpu}.mrcs", [projection(view) for view in VIEWS], PIXEL)
    for _ in range(2):
        inputs = {"inputParticles": particles, "inputReferences": references}
        run = launch(project, CorralProtClassify2D, **inputs, useGpu=use_gpu)
        references = run.outputClasses
        members = []
        for group in references:
            view = group.getObjId() - 1
            index, stack = group.getRepresentative().getLocation()
            assert np.corrcoef(mrcfile.read(stack)[index - 1].ravel(), projection(VIEWS[view]).ravel())[0, 1] > 0.9
            assert group.hasAlignment2D()
            for particle in group:
                members.append(particle.getObjId())
                assert particle.getObjId() % REFERENCES == view
                assert_close(particle.getTransform().getMatrix(), MOVES[particle.getObjId()])
        assert sorted(members) == KEPT_IDS


def test_unfit_references_are_refused_before_the_run(project, particles):
    small = imported_averages(project, "small.mrcs", np.ones((2, 32, 32)), 1.5)
    errors = " ".join(
        project.newProtocol(CorralProtAssignAngles, inputParticles=particles, inputReferences=small).validate()
    )
    for message in ("references 32 px", "references 1.5 Å/px", "have no angles"):
        assert message in errors


def test_the_chosen_gpus_reach_the_program(project, particles, gallery):
    run = project.newProtocol(CorralProtAssignAngles, inputParticles=particles, inputReferences=gallery, gpuList="0 63")
    project.launchProtocol(run, wait=True)
    assert run.isFailed()
    assert "--backend cuda --dev 0 63" in Path(run.getLogPaths()[0]).read_text()


def test_scipion_builds_and_installs_the_programs(project):
    installer = Environment(args=["corral"])
    Plugin.defineBinaries(installer)
    installer.execute()
    program = Path(Config.EM_ROOT, "corral-0.1.0/bin/xmipp_align_significant")
    assert "(Corral) 0.1.0" in subprocess.check_output([program, "--version"], text=True)
