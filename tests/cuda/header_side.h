#pragma once

#include <cmath>
#include <vector>

#include "reconstruction_cuda/cuda_gpu_correlation.h"

namespace corral::testing {

/// One side of a correlation, prepared as clients of Xmipp's header do it. The benchmarks use it too.
struct HeaderSide {
    GpuCorrelationAux aux;
    StructuresAux work;
    mycufftHandle padded_plan, mask_plan, polar_plan;
    myStreamHandle stream;
    TransformMatrix<float> poses, scratch;
    HeaderSide* references;  ///< null if these are the references

    HeaderSide(const std::vector<float>& images, int width, int height, HeaderSide* other = nullptr)
        : references(other) {
        const size_t count = images.size() / width / height;
        const int radius = std::min(width, height) * 15 / 32;
        myStreamCreate(stream);
        poses.resize(stream, count);
        aux.XdimOrig = width;
        aux.YdimOrig = height;
        aux.Xdim = 2 * aux.XdimOrig;
        aux.Ydim = 2 * aux.YdimOrig;
        aux.XdimPolar = 360;
        aux.YdimPolar = radius;
        std::vector<float> disc;
        for (int y = -(height / 2); y < height - height / 2; ++y)
            for (int x = -(width / 2); x < width - width / 2; ++x) {
                disc.push_back(std::hypot(x, y) <= radius ? 1 : 0);
                aux.maskCount += static_cast<int>(disc.back());
            }
        aux.d_mask.resize(width, height);
        aux.d_mask.copyToGpu(disc.data());
        aux.d_original_image.resize(width, height, 1, count);
        aux.d_original_image.copyToGpu(images.data());
        work.padded_image_gpu.resize(aux.Xdim, aux.Ydim, 1, count);
        work.padded_image2_gpu.resize(work.padded_image_gpu);
        work.polar_gpu.resize(aux.XdimPolar, aux.YdimPolar, 1, count);
        work.polar2_gpu.resize(work.polar_gpu);
        if (references == nullptr) work.padded_mask_gpu.resize(aux.Xdim, aux.Ydim);
        prepare();
    }

    void move() { apply_transform(aux.d_original_image, aux.d_transform_image, poses, stream); }
    void pad() {
        padding_masking(aux.d_transform_image, aux.d_mask, work.padded_image_gpu, work.padded_image2_gpu,
                        work.padded_mask_gpu, references != nullptr, stream);
    }
    void to_polar() {
        cuda_cart2polar(aux.d_transform_image, work.polar_gpu, work.polar2_gpu, references != nullptr, stream);
    }
    void side_information() {
        if (references == nullptr)
            aux.produceSideInfo(padded_plan, mask_plan, work, stream);
        else
            aux.produceSideInfo(padded_plan, mask_plan, work, references->aux.maskAutocorrelation, stream, true,
                                mask_plan);
    }

    /// For the images as their poses now move them.
    void prepare() {
        move();
        pad();
        to_polar();
        work.padded_image_gpu.fftStream(aux.d_projFFT, padded_plan, stream, false, work.MF);
        work.padded_image2_gpu.fftStream(aux.d_projSquaredFFT, padded_plan, stream, false, work.MF);
        work.polar_gpu.fftStream(aux.d_projPolarFFT, polar_plan, stream, false, work.MF);
        work.polar2_gpu.fftStream(aux.d_projPolarSquaredFFT, polar_plan, stream, false, work.MF);
        if (references == nullptr)
            work.padded_mask_gpu.fftStream(aux.d_maskFFT, mask_plan, stream, false, work.MF);
        else
            references->aux.d_maskFFT.copyGpuToGpuStream(aux.d_maskFFT, stream);
        side_information();
        waitGpu(stream, false);
    }

    /// A shift search on this side and a turn search on the other.
    void correlate_two(float* peaks, int max_shift, HeaderSide& turned, float* turned_peaks) {
        cuda_calculate_correlation_two(references->aux, aux, poses, peaks, max_shift, padded_plan, false, work, stream,
                                       turned.aux, turned.poses, turned_peaks, turned.polar_plan, turned.work,
                                       turned.stream, scratch, turned.scratch, mask_plan, true);
    }
};

}  // namespace corral::testing
