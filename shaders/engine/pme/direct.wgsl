// Lets the force kernel read the potential from the grid itself. A small system's grid stays in the cache, and a
// dispatch of its own would cost more than its tiles save.

#import engine/pme/site
#import engine/forces/sums
#define READS_GRID

// The transforms leave the potential where the spectrum was.
var<storage> mesh_spectrum: array<real>;

// Each lane takes the points of some x.
#provides in_every_lane
fn read_grid(me: Particle, lane: u32) {
    let site = site_of(me.slot);
    let splines = splines_at(site.fraction);
    var slopes = real3();
    for (var x = lane; x < ORDER; x += LANES) {
        var own = real2();
        var column = real3();
        for (var z = 0u; z < ORDER; z++) {
            own = select(own, real2(splines.slopes[z].x, splines.weights[z].x), z == x);
            var layer = real2();
            for (var y = 0u; y < ORDER; y++) {
                let potential = mesh_spectrum[point_index(site.corner.x + x, site.corner.y + y, site.corner.z + z)];
                layer += potential * real2(splines.weights[y].y, splines.slopes[y].y);
            }
            column += layer.xyx * real3(splines.weights[z].zz, splines.slopes[z].z);
        }
        slopes += column * own.xyy;
    }
    sums.force -= site.charge * reciprocal(slopes * real3(GRID));
}
