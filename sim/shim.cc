// Clocks a circuit that CXXRTL has turned into C++. Its ports are the 32-bit words `i` and `o`.
#include <cstring>
#include <cxxrtl/cxxrtl.h>

// The one write of a clock to a memory, made when `eval` returns. CXXRTL would keep it in a sorted queue.
template <size_t Bits> struct Write {
    cxxrtl::memory<Bits> &memory;
    size_t index = 0;
    cxxrtl::value<Bits> word, mask;

    CXXRTL_ALWAYS_INLINE void update(size_t at, const cxxrtl::value<Bits> &bits, const cxxrtl::value<Bits> &on, int) {
        index = at, word = bits, mask = on;
    }
    CXXRTL_ALWAYS_INLINE ~Write() {
        if (mask)
            memory[index] = memory[index].update(word, mask);
    }
};

#include "circuit.cc"

using Circuit = cxxrtl_design::p_top;

// One rising edge. Returns the outputs as the edge found them.
static uint32_t tick(Circuit &circuit, uint32_t inputs) {
    circuit.p_i.set(inputs);
#ifdef TAPE_WORDS
    circuit.eval();
    circuit.commit();
    if (--circuit.now == circuit.tape) {
        circuit.now += TAPE_SLACK;
        memmove(circuit.now, circuit.tape, TAPE_WORDS * sizeof *circuit.tape);
    }
    return circuit.p_o.get<uint32_t>();
#else
    circuit.p_clk.set(false);
    circuit.step();
    uint32_t outputs = circuit.p_o.get<uint32_t>();
    circuit.p_clk.set(true);
    circuit.step();
    return outputs;
#endif
}

extern "C" {

Circuit *power_up() { return new Circuit; }

void power_down(Circuit *circuit) { delete circuit; }

void play(Circuit *circuit, const uint32_t *inputs, uint32_t *outputs, size_t clocks) {
    for (size_t clock = 0; clock < clocks; clock++)
        outputs[clock] = tick(*circuit, inputs[clock]);
}

// Treats the low bits of the ports as streams of bytes. Stops after `clocks`, or at the end of a reply once all of
// `input` is taken. `output` has room for a byte a clock.
void pipe_bytes(Circuit *circuit, const uint8_t *input, size_t length, uint8_t *output, size_t clocks, size_t *counts) {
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
