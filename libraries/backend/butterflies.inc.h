// Forward transforms of a few values, unrolled at compile time so that they stay in registers.
// Include it after complex.inc.h, which says how, and after <cstddef>, <numbers> and <utility>.

/// a - i b and a + i b
CORRAL_INLINE void combine_in_quadrature(const Complex& a, const Complex& b, Complex& minus, Complex& plus) {
    minus = {a.re + b.im, a.im - b.re};
    plus = {a.re - b.im, a.im + b.re};
}

/// The cosine of at most a full turn. std::cos is not constexpr.
HOST_DEVICE constexpr float cosine_of_turns(double turns) {
    const double angle = 2 * std::numbers::pi * turns;
    double sum = 1;
    double term = 1;
    for (int power = 2; power < 50; power += 2) sum += term *= -angle * angle / (power * (power - 1));
    return static_cast<float>(sum);
}

/// a exp(-2 pi i K / N)
template <int K, int N>
CORRAL_INLINE Complex turned(const Complex& a) {
    constexpr float cosine = cosine_of_turns(1.0 * K / N);
    constexpr float minus_sine = -cosine_of_turns(1.0 * K / N - 0.25);
    if constexpr (K == 0)
        return a;
    else if constexpr (4 * K == N)
        return {a.im, a.re * constant(-1)};
    else if constexpr (8 * K == N)
        return cosine * Complex{a.re + a.im, a.im - a.re};
    else if constexpr (8 * K == 3 * N)
        return cosine * Complex{a.re - a.im, a.im + a.re};
    else
        return a * Complex{constant(cosine), constant(minus_sine)};
}

/// Makes frequency K, and its aliases, of N values from the transforms of their interleaved parts.
template <int N, int Parts, int K>
CORRAL_INLINE void butterfly(Complex* values) {
    constexpr ptrdiff_t part = N / Parts;
    Complex* at = values + K;
    const Complex a = at[0];
    const Complex b = turned<K, N>(at[part]);
    if constexpr (Parts == 2) {
        at[0] = a + b;
        at[part] = a - b;
    } else if constexpr (Parts == 3) {
        const Complex c = turned<2 * K, N>(at[2 * part]);
        at[0] = a + (b + c);
        combine_in_quadrature(a - 0.5F * (b + c), static_cast<float>(std::numbers::sqrt3 / 2) * (b - c), at[part],
                              at[2 * part]);
    } else {
        const Complex c = turned<2 * K, N>(at[2 * part]);
        const Complex d = turned<3 * K, N>(at[3 * part]);
        at[0] = (a + c) + (b + d);
        at[2 * part] = (a + c) - (b + d);
        combine_in_quadrature(a - c, b - d, at[part], at[3 * part]);
    }
}

template <int N, int Stride = 1>
CORRAL_INLINE void transform(const Complex* input, Complex* output);

template <int N, int Stride, int... Part, int... K>
CORRAL_INLINE void transform_by_parts(const Complex* input, Complex* output, std::integer_sequence<int, Part...>,
                                      std::integer_sequence<int, K...>) {
    constexpr int parts = sizeof...(Part);
    (transform<N / parts, Stride * parts>(input + Part * Stride, output + Part * (N / parts)), ...);
    (butterfly<N, parts, K>(output), ...);
}

/// The spectrum of N values that lie `Stride` apart, in natural order. N has no prime factors but 2 and 3.
template <int N, int Stride>
CORRAL_INLINE void transform(const Complex* input, Complex* output) {
    if constexpr (N == 1) {
        *output = *input;
    } else {
        constexpr int parts = N % 4 == 0 ? 4 : (N % 3 == 0 ? 3 : 2);
        transform_by_parts<N, Stride>(input, output, std::make_integer_sequence<int, parts>(),
                                      std::make_integer_sequence<int, N / parts>());
    }
}
