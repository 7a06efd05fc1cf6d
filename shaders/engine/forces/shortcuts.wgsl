// For a force whose quick form holds for nearly all pairs. A branch at each pair would keep the loads of several from
// overlapping, so a thread that meets any other pair only notes that, and then gathers again the long way.

#define HAS_SHORTCUTS

var<private> takes_shortcuts = true;
var<private> shortcut_failed = false;
