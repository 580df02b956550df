#pragma once

#include <complex>

#include "cuda_xmipp_utils.h"

// Xmipp's correlation interface; docs/xmipp-interface.md describes it. Every operation is batched over Ndim and queued
// on its stream. Sizes that do not fit together throw an error that names them.

/// Scratch arrays. The operations here use maxGpu alone; the others are the caller's.
class StructuresAux {
public:
    GpuMultidimArrayAtGpu<float> padded_image_gpu, padded_image2_gpu, padded_mask_gpu, polar_gpu, polar2_gpu;
    GpuMultidimArrayAtGpu<std::complex<float>> MF, MF2, RefExpFourier, RefExpFourierPolar;
    GpuMultidimArrayAtGpu<float> RefExpRealSpace, RefExpRealSpacePolar;
    GpuMultidimArrayAtGpu<float> d_NCC, d_NCCPolar, d_NCCPolar1D, auxMax, auxZero;
    GpuMultidimArrayAtGpu<float> d_out_max, d_pos_max, d_out_polar_max, d_pos_polar_max, maxGpu;
};

/// One side of a correlation: the references, or the experimental images.
class GpuCorrelationAux {
public:
    GpuMultidimArrayAtGpu<float> d_original_image, d_transform_image, d_mask, d_denom;
    GpuMultidimArrayAtGpu<std::complex<float>> d_projFFT, d_projSquaredFFT, d_maskFFT;
    GpuMultidimArrayAtGpu<std::complex<float>> d_projPolarFFT, d_projPolarSquaredFFT;
    /// The side information: at every shift, the masks' common area and the sums of the image and its square there.
    GpuMultidimArrayAtGpu<float> maskAutocorrelation, MFrealSpace, MF2realSpace;
    int maskCount = 0;                    ///< the mask's area
    size_t Xdim = 0, Ydim = 0;            ///< padded
    size_t XdimOrig = 0, YdimOrig = 0;    ///< of the images
    size_t XdimPolar = 0, YdimPolar = 0;  ///< angles and radii

    /// From d_projFFT, d_projSquaredFFT and d_maskFFT. On both sides, the last is that of the references' padded mask.
    void produceSideInfo(mycufftHandle& myhandlePadded, mycufftHandle& myhandleMask, StructuresAux& myStructureAux,
                         myStreamHandle& myStream);
    /// These two copy the common area from `maskAutocorr`. `skip` and `ifftcb` have no effect.
    void produceSideInfo(mycufftHandle& myhandlePadded, mycufftHandle& myhandleMask, StructuresAux& myStructureAux,
                         GpuMultidimArrayAtGpu<float>& maskAutocorr, myStreamHandle& myStream);
    void produceSideInfo(mycufftHandle& myhandlePadded, mycufftHandle& myhandleMask, StructuresAux& myStructureAux,
                         GpuMultidimArrayAtGpu<float>& maskAutocorr, myStreamHandle& myStream, bool skip,
                         mycufftHandle& ifftcb);
};

void waitGpu(myStreamHandle& myStream, bool allStreams);

/// Magnitudes. Both arrays are in device memory.
void calculateAbs(std::complex<float>* data, float* out, int size, myStreamHandle& myStream);

/// A column for each angle and a row for each radius, and the squares. `rotate` reverses both axes.
void cuda_cart2polar(GpuMultidimArrayAtGpu<float>& image, GpuMultidimArrayAtGpu<float>& polar_image,
                     GpuMultidimArrayAtGpu<float>& polar2_image, bool rotate, myStreamHandle& myStream);

/// Moves each image by its matrix about the centre, bilinearly, with mirrored edges.
void apply_transform(GpuMultidimArrayAtGpu<float>& d_original_image, GpuMultidimArrayAtGpu<float>& d_transform_image,
                     TransformMatrix<float>& transMat, myStreamHandle& myStream);

/// Image x mask, its square and, unless that array is empty, the mask, among zeros. `experimental` reverses them.
void padding_masking(GpuMultidimArrayAtGpu<float>& d_orig_image, GpuMultidimArrayAtGpu<float>& mask,
                     GpuMultidimArrayAtGpu<float>& padded_image_gpu, GpuMultidimArrayAtGpu<float>& padded_image2_gpu,
                     GpuMultidimArrayAtGpu<float>& padded_mask_gpu, bool experimental, myStreamHandle& myStream);

// The searches compose their best move on the left of each matrix, unless its shift would then exceed 2 maxShift.
// `max_vector` is host memory, ready once the stream is. `mirror`, `result*` and `ifftcb` have no effect.

/// The whole-pixel shift, up to `maxShift` along each axis, of highest masked normalised correlation.
void cuda_calculate_correlation(GpuCorrelationAux& referenceAux, GpuCorrelationAux& experimentalAux,
                                TransformMatrix<float>& transMat, float* max_vector, int maxShift,
                                mycufftHandle& myhandlePadded, bool mirror, StructuresAux& myStructureAux,
                                myStreamHandle& myStream, TransformMatrix<float>& resultTR, bool saveMaxVector);

/// The turn of highest normalised correlation between the polar images.
void cuda_calculate_correlation_rotation(GpuCorrelationAux& referenceAux, GpuCorrelationAux& experimentalAux,
                                         TransformMatrix<float>& transMat, float* max_vector, int maxShift,
                                         mycufftHandle& myhandlePadded, bool mirror, StructuresAux& myStructureAux,
                                         myStreamHandle& myStream, TransformMatrix<float>& resultRT);

/// The shift search on the TR data and the turn search on the RT data, each on its own stream.
void cuda_calculate_correlation_two(GpuCorrelationAux& referenceAux, GpuCorrelationAux& experimentalAuxTR,
                                    TransformMatrix<float>& transMatTR, float* max_vectorTR, int maxShift,
                                    mycufftHandle& myhandlePaddedTR, bool mirror, StructuresAux& myStructureAuxTR,
                                    myStreamHandle& myStreamTR, GpuCorrelationAux& experimentalAuxRT,
                                    TransformMatrix<float>& transMatRT, float* max_vectorRT,
                                    mycufftHandle& myhandlePaddedRT, StructuresAux& myStructureAuxRT,
                                    myStreamHandle& myStreamRT, TransformMatrix<float>& resultTR,
                                    TransformMatrix<float>& resultRT, mycufftHandle& ifftcb, bool saveMaxVector);
