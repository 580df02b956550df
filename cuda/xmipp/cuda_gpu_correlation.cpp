#include "reconstruction_cuda/cuda_gpu_correlation.h"

#include <fmt/core.h>

#include "backend/image_operations.h"
#include "core/error.h"
#include "cuda/check.h"
#include "cuda/xmipp/handles.h"

namespace {
using namespace corral;
using namespace corral::xmipp;
using Real = GpuMultidimArrayAtGpu<float>;
using Spectra = GpuMultidimArrayAtGpu<std::complex<float>>;

Shape shape_of(size_t width, size_t height) { return {static_cast<int>(width), static_cast<int>(height)}; }

template <typename T>
ImagesView<T> view(const GpuMultidimArrayAtGpu<T>& array) {
    return {array.d_data, shape_of(array.Xdim, array.Ydim), array.Zdim * array.Ndim};
}

/// Null if the caller has left the array empty.
float* squares_of(const char* operation, const Real& values, const Real& squares) {
    if (!squares.isEmpty()) require_same_sizes(operation, values, squares);
    return squares.d_data;
}

Transform* transforms_for(const char* operation, TransformMatrix<float>& matrices, size_t images) {
    if (matrices.Ndim < images)
        throw InputError(fmt::format("{}: there are {} matrices for {} images", operation, matrices.Ndim, images));
    return reinterpret_cast<Transform*>(matrices.d_data);
}

void convolve_with_mask(const GpuCorrelationAux& aux, const Spectra& spectra, Real& result, mycufftHandle& handle,
                        myStreamHandle& stream) {
    if (spectra.isEmpty() || aux.d_maskFFT.isEmpty())
        throw InputError("produceSideInfo needs d_projFFT, d_projSquaredFFT and d_maskFFT");
    const Shape padded = shape_of(aux.Xdim, aux.Ydim);
    const size_t count = view(spectra).count;
    auto& convolution = plans_of(handle, stream)
                            .convolution.get({aux.Xdim, aux.Ydim, count}, backend_of(stream), padded, padded, count);
    result.resize(aux.Xdim, aux.Ydim, 1, count);
    convolution.run(view(aux.d_maskFFT), view(spectra), result.d_data, count);
}

void produce_sums(GpuCorrelationAux& aux, mycufftHandle& handle, myStreamHandle& stream) {
    require_same_sizes("produceSideInfo", aux.d_projFFT, aux.d_projSquaredFFT);
    convolve_with_mask(aux, aux.d_projFFT, aux.MFrealSpace, handle, stream);
    convolve_with_mask(aux, aux.d_projSquaredFFT, aux.MF2realSpace, handle, stream);
}

/// Where a search of two batches leaves its results. A batch of one serves every image of the other.
Registration registration_for(const char* operation, const Spectra& references, const Spectra& experimental,
                              TransformMatrix<float>& matrices, int max_shift, StructuresAux& work) {
    const size_t count = std::max(references.Ndim, experimental.Ndim);
    if (const size_t fewer = std::min(references.Ndim, experimental.Ndim); fewer == 0 || (fewer != 1 && fewer != count))
        throw InputError(fmt::format("{}: the references' spectra are {}, but the experimental ones {}", operation,
                                     to_string(references), to_string(experimental)));
    work.maxGpu.resize(count);
    return {transforms_for(operation, matrices, count), work.maxGpu.d_data, count, 2 * static_cast<float>(max_shift)};
}

void save_peaks(const Registration& registration, float* host, myStreamHandle& stream) {
    if (host != nullptr) copy_bytes(host, registration.peaks, registration.count * sizeof(float), &stream);
}

MaskedImages masked_images(const GpuCorrelationAux& aux) {
    if (aux.MFrealSpace.Ndim != aux.d_projFFT.Ndim)
        throw InputError(fmt::format(
            "cuda_calculate_correlation: the spectra are {}, but their side information is {}; call produceSideInfo",
            to_string(aux.d_projFFT), to_string(aux.MFrealSpace)));
    return {view(aux.d_projFFT), view(aux.MFrealSpace), view(aux.MF2realSpace)};
}

PolarImages polar_images(const GpuCorrelationAux& aux) {
    require_same_sizes("cuda_calculate_correlation_rotation", aux.d_projPolarFFT, aux.d_projPolarSquaredFFT);
    return {view(aux.d_projPolarFFT), aux.d_projPolarSquaredFFT.d_data};
}

}  // namespace

void waitGpu(myStreamHandle& myStream, bool allStreams) {
    if (allStreams)
        cuda::check(cudaDeviceSynchronize(), "running queued work");
    else
        wait_for(myStream);
}

void calculateAbs(std::complex<float>* data, float* out, int size, myStreamHandle& myStream) {
    if (size < 0) throw InputError(fmt::format("calculateAbs: the size is {}", size));
    magnitude(backend_of(myStream), data, out, size);
}

void cuda_cart2polar(Real& image, Real& polar_image, Real& polar2_image, bool rotate, myStreamHandle& myStream) {
    cart2polar(backend_of(myStream), view(image), rotate, view(polar_image),
               squares_of("cuda_cart2polar", polar_image, polar2_image));
}

void apply_transform(Real& d_original_image, Real& d_transform_image, TransformMatrix<float>& transMat,
                     myStreamHandle& myStream) {
    if (d_transform_image.isEmpty()) d_transform_image.resize(d_original_image);
    require_same_sizes("apply_transform", d_original_image, d_transform_image);
    const ImagesView<float> images = view(d_original_image);
    corral::apply_transform(backend_of(myStream), images, transforms_for("apply_transform", transMat, images.count),
                            Edges::mirrored, view(d_transform_image));
}

void padding_masking(Real& d_orig_image, Real& mask, Real& padded_image_gpu, Real& padded_image2_gpu,
                     Real& padded_mask_gpu, bool experimental, myStreamHandle& myStream) {
    Backend& backend = backend_of(myStream);
    require_same_sizes("padding_masking", {d_orig_image.Xdim, d_orig_image.Ydim, 1, 1}, mask);
    pad_and_mask(backend, view(d_orig_image), view(mask),
                 experimental ? Orientation::reversed_about_centre : Orientation::upright, view(padded_image_gpu),
                 squares_of("padding_masking", padded_image_gpu, padded_image2_gpu));
    if (padded_mask_gpu.isEmpty()) return;
    require_same_sizes("padding_masking", {padded_image_gpu.Xdim, padded_image_gpu.Ydim, 1, 1}, padded_mask_gpu);
    pad_and_mask(backend, view(mask), {}, experimental ? Orientation::reversed : Orientation::upright,
                 view(padded_mask_gpu));
}

void GpuCorrelationAux::produceSideInfo(mycufftHandle& myhandlePadded, mycufftHandle& myhandleMask,
                                        StructuresAux& /*myStructureAux*/, myStreamHandle& myStream) {
    produce_sums(*this, myhandlePadded, myStream);
    convolve_with_mask(*this, d_maskFFT, maskAutocorrelation, myhandleMask, myStream);
}

void GpuCorrelationAux::produceSideInfo(mycufftHandle& myhandlePadded, mycufftHandle& /*myhandleMask*/,
                                        StructuresAux& /*myStructureAux*/, Real& maskAutocorr,
                                        myStreamHandle& myStream) {
    produce_sums(*this, myhandlePadded, myStream);
    if (&maskAutocorr == &maskAutocorrelation) return;
    maskAutocorrelation.resize(maskAutocorr);
    maskAutocorr.copyGpuToGpuStream(maskAutocorrelation, myStream);
}

void GpuCorrelationAux::produceSideInfo(mycufftHandle& myhandlePadded, mycufftHandle& myhandleMask,
                                        StructuresAux& myStructureAux, Real& maskAutocorr, myStreamHandle& myStream,
                                        bool /*skip*/, mycufftHandle& /*ifftcb*/) {
    produceSideInfo(myhandlePadded, myhandleMask, myStructureAux, maskAutocorr, myStream);
}

void cuda_calculate_correlation(GpuCorrelationAux& referenceAux, GpuCorrelationAux& experimentalAux,
                                TransformMatrix<float>& transMat, float* max_vector, int maxShift,
                                mycufftHandle& myhandlePadded, bool /*mirror*/, StructuresAux& myStructureAux,
                                myStreamHandle& myStream, TransformMatrix<float>& /*resultTR*/, bool saveMaxVector) {
    const GpuCorrelationAux& sizes = referenceAux;
    if (sizes.XdimOrig == 0 || sizes.YdimOrig == 0 || sizes.maskCount < 1)
        throw InputError("cuda_calculate_correlation needs the references' XdimOrig, YdimOrig and maskCount");
    const Registration registration = registration_for("cuda_calculate_correlation", referenceAux.d_projFFT,
                                                       experimentalAux.d_projFFT, transMat, maxShift, myStructureAux);
    auto& search = plans_of(myhandlePadded, myStream)
                       .shift_search.get({sizes.XdimOrig, sizes.YdimOrig, sizes.Xdim, sizes.Ydim,
                                          static_cast<size_t>(maxShift), registration.count},
                                         backend_of(myStream), shape_of(sizes.XdimOrig, sizes.YdimOrig),
                                         shape_of(sizes.Xdim, sizes.Ydim), maxShift, registration.count);
    search.compose_best(masked_images(referenceAux), masked_images(experimentalAux),
                        {view(referenceAux.maskAutocorrelation), static_cast<float>(referenceAux.maskCount)},
                        registration);
    if (saveMaxVector) save_peaks(registration, max_vector, myStream);
}

void cuda_calculate_correlation_rotation(GpuCorrelationAux& referenceAux, GpuCorrelationAux& experimentalAux,
                                         TransformMatrix<float>& transMat, float* max_vector, int maxShift,
                                         mycufftHandle& myhandlePadded, bool /*mirror*/, StructuresAux& myStructureAux,
                                         myStreamHandle& myStream, TransformMatrix<float>& /*resultRT*/) {
    const Registration registration =
        registration_for("cuda_calculate_correlation_rotation", referenceAux.d_projPolarFFT,
                         experimentalAux.d_projPolarFFT, transMat, maxShift, myStructureAux);
    auto& search = plans_of(myhandlePadded, myStream)
                       .turn_search.get({referenceAux.XdimPolar, referenceAux.YdimPolar, registration.count},
                                        backend_of(myStream), shape_of(referenceAux.XdimPolar, referenceAux.YdimPolar),
                                        PolarForm::planes, registration.count);
    search.compose_best(polar_images(referenceAux), polar_images(experimentalAux), registration);
    save_peaks(registration, max_vector, myStream);
}

void cuda_calculate_correlation_two(GpuCorrelationAux& referenceAux, GpuCorrelationAux& experimentalAuxTR,
                                    TransformMatrix<float>& transMatTR, float* max_vectorTR, int maxShift,
                                    mycufftHandle& myhandlePaddedTR, bool mirror, StructuresAux& myStructureAuxTR,
                                    myStreamHandle& myStreamTR, GpuCorrelationAux& experimentalAuxRT,
                                    TransformMatrix<float>& transMatRT, float* max_vectorRT,
                                    mycufftHandle& myhandlePaddedRT, StructuresAux& myStructureAuxRT,
                                    myStreamHandle& myStreamRT, TransformMatrix<float>& resultTR,
                                    TransformMatrix<float>& resultRT, mycufftHandle& /*ifftcb*/, bool saveMaxVector) {
    cuda_calculate_correlation(referenceAux, experimentalAuxTR, transMatTR, max_vectorTR, maxShift, myhandlePaddedTR,
                               mirror, myStructureAuxTR, myStreamTR, resultTR, saveMaxVector);
    cuda_calculate_correlation_rotation(referenceAux, experimentalAuxRT, transMatRT, max_vectorRT, maxShift,
                                        myhandlePaddedRT, mirror, myStructureAuxRT, myStreamRT, resultRT);
}
