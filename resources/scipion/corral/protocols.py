from __future__ import annotations

import os
import shlex
from typing import Any, Callable

from pwem.objects import SetOfClasses2D, Transform
from pwem.protocols import EMProtocol, ProtClassify2D, ProtRefine3D
from pyworkflow.object import Float
from pyworkflow.protocol import GPU_LIST, LEVEL_ADVANCED, USE_GPU, params

from . import ALIGNER, MPI_ALIGNER, Plugin
from .convert import Match, read_matches, write_particles, write_references


class _CorralProtocol(EMProtocol):
    """Aligns particles to references. A subclass says what the references are, and makes the output."""

    def _defineCommonParams(self, form: Any, *, mirror: bool, **reference_options: str) -> None:
        form.addHidden(USE_GPU, params.BooleanParam, default=True, label="Use GPUs")
        form.addHidden(GPU_LIST, params.StringParam, default="0", label="GPU ids")
        form.addSection(label="Input")
        form.addParam(
            "inputParticles", params.PointerParam, pointerClass="SetOfParticles", label="Particles", important=True
        )
        form.addParam("inputReferences", params.PointerParam, important=True, **reference_options)
        form.addParam("mirror", params.BooleanParam, default=mirror, label="Also try mirror images")
        for name, label, text in (
            ("maxShift", "Longest shift (px)", "Empty means a quarter of the box."),
            ("maskRadius", "Mask radius (px)", "The references are ignored beyond it. Empty means no mask."),
            ("maxResolution", "Resolution limit (Å)", "Finer detail is ignored. Empty means no limit."),
        ):
            form.addParam(name, params.FloatParam, allowsNull=True, expertLevel=LEVEL_ADVANCED, label=label, help=text)
        form.addParallelSection(threads=4, mpi=1)

    def _insertAllSteps(self) -> None:
        self._insertFunctionStep(self.convertInputStep, needsGPU=False)
        self._insertFunctionStep(self.alignStep, needsGPU=self.usesGpu())
        self._insertFunctionStep(self.createOutputStep, needsGPU=False)

    def _references(self) -> list[Any]:
        references = self.inputReferences.get()
        if not isinstance(references, SetOfClasses2D):
            return [image.clone() for image in references.iterItems() if image.isEnabled()]
        enabled = {item.getObjId() for item in references.iterItems() if item.isEnabled()}
        return [image.clone() for image in references.iterRepresentatives() if image.getObjId() in enabled]

    def _convertInput(self, *, with_directions: bool) -> None:
        write_particles(self._getExtraPath("particles.star"), self.inputParticles.get())
        write_references(self._getExtraPath("references.xmd"), self._references(), with_directions=with_directions)

    def _program(self) -> str:
        return str(Plugin.getHome(MPI_ALIGNER if self.numberOfMpi.get() > 1 else ALIGNER))

    def _align(self, *more: str) -> None:
        words = ["-i", self._getExtraPath("particles.star"), "-r", self._getExtraPath("references.xmd")]
        words += ["--odir", self._getExtraPath(), "-o", "result.xmd", "--report", "report.html", "--resume", *more]
        words += ["--sampling", self.inputParticles.get().getSamplingRate(), "--thr", self.numberOfThreads.get()]
        words += ["--mirror"] if self.mirror.get() else []
        for name in ("maxShift", "maskRadius", "maxResolution"):
            value = getattr(self, name).get()
            words += [] if value is None else [f"--{name}", value]
        devices = " --backend cuda --dev %(GPU)s" if self.usesGpu() else " --backend cpu"
        self.runJob(shlex.quote(self._program()), shlex.join(map(str, words)) + devices)

    def _updater(self, apply: Callable[[Any, Match], None]) -> Callable[[Any, Any], None]:
        """What Scipion calls for each enabled particle, in the order that they were written in."""
        matches = read_matches(self._getExtraPath("result.xmd"))

        def update(particle: Any, _row: Any) -> None:
            match = next(matches)
            particle._appendItem = match.usable
            particle._corralMaxCC = Float(match.correlation)
            particle._corralWeight = Float(match.weight)
            apply(particle, match)

        return update

    def _defineSources(self, output: Any) -> None:
        self._defineSourceRelation(self.inputParticles, output)
        self._defineSourceRelation(self.inputReferences, output)

    def _validate(self) -> list[str]:
        errors = []
        if not os.access(self._program(), os.X_OK):
            errors.append(f"{self._program()} is missing. Install Corral's programs, or set CORRAL_HOME.")
        particles, references = self.inputParticles.get(), self.inputReferences.get()
        if particles is None or references is None:
            return errors
        sizes = [images.getDimensions() for images in (particles, references)]
        if None not in sizes and sizes[0][:2] != sizes[1][:2]:
            errors.append(f"The particles are {sizes[0][0]} px, but the references {sizes[1][0]} px. Resize either.")
        pixels = [images.getSamplingRate() for images in (particles, references)]
        if abs(pixels[0] - pixels[1]) > 0.01 * pixels[0]:
            errors.append(f"The particles have {pixels[0]} Å/px, but the references {pixels[1]} Å/px. Resize either.")
        return errors

    def _summary(self) -> list[str]:
        if not self.isFinished():
            return ["The output is not ready yet."]
        return [
            f"Aligned {self.inputParticles.get().getSize()} particles to {len(self._references())} references.",
            f"Report: {self._getExtraPath('report.html')}",
        ]


class CorralProtAssignAngles(_CorralProtocol, ProtRefine3D):
    """Gives each particle the angles and shift of the projection of a gallery that matches it best."""

    _label = "assign angles"

    def _defineParams(self, form: Any) -> None:
        self._defineCommonParams(
            form,
            mirror=False,
            pointerClass="SetOfParticles, SetOfAverages",
            label="Gallery",
            help="Projections of a volume, each with its projection alignment.",
        )

    def convertInputStep(self) -> None:
        self._convertInput(with_directions=True)

    def alignStep(self) -> None:
        self._align()

    def createOutputStep(self) -> None:
        views = {image.getObjId(): image.getTransform().getMatrix() for image in self._references()}

        def assign(particle: Any, match: Match) -> None:
            particle.setTransform(Transform(views[match.reference] @ match.onto_reference()))

        output = self._createSetOfParticles()
        output.copyInfo(self.inputParticles.get())
        output.setAlignmentProj()
        output.copyItems(self.inputParticles.get(), updateItemCallback=self._updater(assign))
        self._defineOutputs(outputParticles=output)
        self._defineSources(output)

    def _validate(self) -> list[str]:
        gallery = self.inputReferences.get()
        lacks_angles = gallery is not None and not gallery.getFirstItem().hasTransform()
        return super()._validate() + (["The gallery's images have no angles."] if lacks_angles else [])


class CorralProtClassify2D(_CorralProtocol, ProtClassify2D):
    """Puts each particle in the class of the 2D reference that matches it best, aligned, and averages each class."""

    _label = "align and classify"

    def _defineParams(self, form: Any) -> None:
        self._defineCommonParams(form, mirror=True, pointerClass="SetOfAverages, SetOfClasses2D", label="References")

    def convertInputStep(self) -> None:
        self._convertInput(with_directions=False)

    def alignStep(self) -> None:
        self._align("--oUpdatedRefs", "averages.mrcs")

    def createOutputStep(self) -> None:
        positions = {image.getObjId(): number for number, image in enumerate(self._references(), start=1)}

        def classify(particle: Any, match: Match) -> None:
            particle.setClassId(match.reference)
            particle.setTransform(Transform(match.onto_reference()))

        def represent(group: Any) -> None:
            group.setAlignment2D()
            group.getRepresentative().setLocation(positions[group.getObjId()], self._getExtraPath("averages.mrcs"))
            group.getRepresentative().setSamplingRate(group.getSamplingRate())

        output = self._createSetOfClasses2D(self.inputParticles)
        output.classifyItems(updateItemCallback=self._updater(classify), updateClassCallback=represent)
        self._defineOutputs(outputClasses=output)
        self._defineSources(output)
