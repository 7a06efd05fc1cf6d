// For lists that pass the limit on one binding or on one row of workgroups, and so take several dispatches or spare
// workgroups. Others do without this buffer, whose load would delay a small step.

#define SEGMENTED

// It is a kernel's fourth uniform buffer, and no kernel may have a fifth: lavapipe 22 corrupts its own memory when a
// branch starts from any word of those but the fourth's first.
var<uniform> segment: Segment;
