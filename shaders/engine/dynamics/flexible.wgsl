// A box whose tilts give way, so that steps have to sum the shear stress too.

#define FLEXIBLE
