#include "data/fftwT.h"

#include <utility>
#include <vector>

#include "backend/selection.h"
#include "data/host_transform.h"

using corral::FftDirection;

template <typename T>
class FFTwT<T>::Engine {
public:
    Engine(unsigned threads, const FFTSettings<T>& settings)
        : backend_(corral::open_cpu(static_cast<int>(threads))),
          plan_(backend_->plan_fft(corral::layout_of(settings))),
          signals_(settings.sDim().n()) {}

    const corral::FftLayout& layout() const { return plan_->layout(); }
    void take_memory_of(Engine& other) { copy_.swap(other.copy_); }

    void run(const void* input, void* output) {
        // An inverse destroys its input, and an out-of-place plan cannot take one array for both.
        const bool direct =
            layout().in_place ? input == output : input != output && layout().direction == FftDirection::forward;
        corral::for_each_batch(layout(), signals_, input, output,
                               [&](const std::byte* from, std::byte* to, size_t count) {
                                   const size_t bytes = count * layout().input_bytes();
                                   if (!direct && layout().in_place)
                                       std::copy_n(std::exchange(from, to), bytes, to);
                                   else if (!direct) {
                                       copy_.assign(from, from + bytes);
                                       from = copy_.data();
                                   }
                                   plan_->run(from, to, count);
                               });
    }

private:
    std::unique_ptr<corral::Backend> backend_;
    std::unique_ptr<corral::FftPlan> plan_;
    size_t signals_;
    std::vector<std::byte> copy_;
};

template <typename T>
FFTwT<T>::FFTwT() = default;

template <typename T>
FFTwT<T>::~FFTwT() = default;

template <typename T>
void FFTwT<T>::init(const HW& cpu, const FFTSettings<T>& settings, bool reuse) {
    if (dynamic_cast<const CPU*>(&cpu) == nullptr) throw corral::InputError("FFTwT needs a CPU");
    auto engine = std::make_unique<Engine>(cpu.noOfParallUnits(), settings);
    if (reuse && engine_) engine->take_memory_of(*engine_);
    engine_ = std::move(engine);
}

template <typename T>
void FFTwT<T>::release() {
    engine_.reset();
}

template <typename T>
std::complex<T>* FFTwT<T>::fft(const T* in, std::complex<T>* out) {
    corral::ready_for(FftDirection::forward, engine_).run(in, out);
    return out;
}

template <typename T>
T* FFTwT<T>::ifft(const std::complex<T>* in, T* out) {
    corral::ready_for(FftDirection::inverse, engine_).run(in, out);
    return out;
}

template class FFTwT<float>;
template class FFTwT<double>;
