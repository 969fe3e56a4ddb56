// Clocks the circuit that cpp_blocks.py has written. Its ports are the 32-bit words `i` and `o`.
#include <stdlib.h>
#include <string.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "registers are packed into words from the low end");

typedef uint64_t word;
#define HELPER static inline __attribute__((always_inline))
#define AT(ARRAY, BITS, OFFSET) (*(uint##BITS##_t *)((char *)s.ARRAY + OFFSET))

HELPER word either(word choice, word yes, word no) { return choice ? yes : no; }

HELPER word merged(word old, word bits, word mask) { return old ^ ((old ^ bits) & mask); }

HELPER unsigned __int128 pair(word low, word high) { return (unsigned __int128)high << 64 | low; }

// Returns the bits that have changed.
template <class Row> HELPER word store(Row &row, word mask, word bits) {
    word changed = (row ^ bits) & mask;
    row ^= changed;
    return changed;
}

// The 64 bits from `place` on, of a value that has zeros below it and repeats its top bit above.
HELPER word window(word value, int64_t place) {
    return place >= 0 ? int64_t(value) >> (place < 63 ? place : 63) : place > -64 ? value << -place : 0;
}

static word window(const word *value, int64_t words, int64_t place) {
    auto at = [&](int64_t k) -> word { return k < 0 ? 0 : k < words ? value[k] : int64_t(value[words - 1]) >> 63; };
    return pair(at(place >> 6), at((place >> 6) + 1)) >> (place & 63);
}

#include "circuit.cc"

// One rising edge. Returns the outputs as the edge found them.
static uint32_t tick(State &s, uint32_t inputs) {
    give(s, inputs);
    uint32_t seen = outputs(s), woken[BLOCKS + 1], count = 0;
    for (int k = 0; k < FLAGS; k++)
        for (word &flags = s.awake[k]; flags; flags &= flags - 1)
            woken[count++] = 64 * k + __builtin_ctzll(flags);
    for (uint32_t k = 0; k < count; k++)
        WORK[woken[k]](s);
    for (uint32_t k = 0; k < count; k++)
        EDGE[woken[k]](s);
    return seen;
}

extern "C" {

State *power_up() { return (State *)memcpy(malloc(sizeof INITIAL), &INITIAL, sizeof INITIAL); }

void power_down(State *circuit) { free(circuit); }

void play(State *circuit, const uint32_t *inputs, uint32_t *outputs, size_t clocks) {
    for (size_t clock = 0; clock < clocks; clock++)
        outputs[clock] = tick(*circuit, inputs[clock]);
}

// Treats the low bits of the ports as streams of bytes. Stops after `clocks`, or at the end of a reply once all of
// `input` is taken. `output` has room for a byte a clock.
void pipe_bytes(State *circuit, const uint8_t *input, size_t length, uint8_t *output, size_t clocks, size_t *counts) {
    const uint32_t VALID = 1 << 8, READY = 1 << 9;
    size_t clock = 0, taken = 0, given = 0;
    while (clock < clocks) {
        bool offered = taken < length;
        uint32_t seen = tick(*circuit, READY | (offered ? VALID | input[taken] : 0));
        clock++;
        taken += offered && seen & READY;
        if (seen & VALID && (output[given++] = seen) == 0 && !offered)
            break;
    }
    counts[0] = clock, counts[1] = taken, counts[2] = given;
}
}
