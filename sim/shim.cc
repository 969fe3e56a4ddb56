// Clocks a circuit that CXXRTL has turned into C++. Its ports are the 32-bit words `i` and `o`.
#include <cxxrtl/cxxrtl.h>

// Nobody asks whether a register changed, and finding out costs a mispredicted branch for each of them.
#define COMMIT_BLINDLY(BITS) \
    template <> template <> CXXRTL_ALWAYS_INLINE bool cxxrtl::wire<BITS>::commit(cxxrtl::observer &) { \
        curr = next; \
        return false; \
    }

#include "circuit.cc"

using Circuit = cxxrtl_design::p_top;

// One rising edge. Returns the outputs as the edge found them.
static uint32_t tick(Circuit &circuit, uint32_t inputs) {
    circuit.p_i.data[0] = inputs;
    for (int pass = 0; pass < SETTLING; pass++) {
        circuit.p_clk.data[0] = 0;
        circuit.eval();
        circuit.commit();
    }
    circuit.prev_p_clk.data[0] = 0;
    circuit.p_clk.data[0] = 1;
    circuit.eval();
    circuit.commit();
    return circuit.p_o.get<uint32_t>();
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
