// A program outside the project that aligns with the installed library. docs/library.md shows it.
#include <alignment/aligner.h>
#include <backend/devices.h>
#include <io/image_set.h>

#include <cstdio>

int main() {
    const corral::Devices devices({});  // a GPU if there is one, else the CPU
    const corral::io::ImageSet particles("particles.xmd");
    const corral::io::ImageSet references("gallery.xmd");
    const corral::Alignment found =
        corral::align([&] { return devices.all(); }, {particles}, {references}, {.keep_best = 1});
    for (size_t i = 0; i < particles.size(); ++i) {
        const corral::Match& best = found.of(i).front();
        std::printf("%s matches %s at %.1f degrees\n", particles.name(i).c_str(),
                    references.name(best.reference).c_str(), best.pose.psi_degrees);
    }
}
