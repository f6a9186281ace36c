#include "codec/kernels/lanes.hpp"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 [[gnu::target("avx512f,avx512bw,avx512vl")]]

// Most values are one hash or address, which a plain loop would leave to its scalar end. With AVX-512's masks each is
// a single step.
namespace chainkeep::lanes {
namespace {

__mmask32 first_of_32(size_t count) {
    return count >= 32 ? ~0U : (1U << count) - 1;
}

}  // namespace

AVX512 void encode_hex_avx512(const uint8_t* bytes, size_t size, char* digits) {
    const __m512i table = _mm512_set4_epi32(0x66656463, 0x62613938, 0x37363534, 0x33323130);
    for (size_t done = 0; done < size; done += 32) {
        const __mmask32 mask = first_of_32(size - done);
        const __m512i wide = _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(mask, bytes + done));
        const __m512i nibbles = (_mm512_srli_epi16(wide, 4) | _mm512_slli_epi16(wide, 8)) & _mm512_set1_epi8(0xf);
        _mm512_mask_storeu_epi16(digits + 2 * done, mask, _mm512_shuffle_epi8(table, nibbles));
    }
}

AVX512 bool decode_hex_avx512(const char* digits, size_t size, uint8_t* bytes) {
    __mmask64 valid = ~__mmask64{};
    for (size_t done = 0; done < size; done += 32) {
        const __mmask32 mask = first_of_32(size - done);
        const __m512i text = _mm512_mask_loadu_epi16(_mm512_set1_epi8('0'), mask, digits + 2 * done);
        const __m512i decimal = _mm512_sub_epi8(text, _mm512_set1_epi8('0'));
        const __m512i letter = _mm512_sub_epi8(text | _mm512_set1_epi8(0x20), _mm512_set1_epi8('a'));
        const __mmask64 is_letter = _mm512_cmplt_epu8_mask(letter, _mm512_set1_epi8(6));
        valid &= is_letter | _mm512_cmplt_epu8_mask(decimal, _mm512_set1_epi8(10));
        const __m512i nibbles = _mm512_mask_add_epi8(decimal, is_letter, letter, _mm512_set1_epi8(10));
        _mm512_mask_cvtepi16_storeu_epi8(bytes + done, mask, _mm512_maddubs_epi16(nibbles, _mm512_set1_epi16(0x0110)));
    }
    return valid == ~__mmask64{};
}

}  // namespace chainkeep::lanes
#endif
