//! Bonded laws that users write in WGSL.

use jostle::scene::Scene;
use jostle::system::Precision;
use jostle::{Device, Request};

use crate::common::device;

/// Its own names are also the engine's, and its constant's is a swizzle.
const SPRING: &str = "// A spring whose rest length comes from a list.
const x = 0.5;
struct Sums { gather: real }
fn gather(r: real, rest: real) -> Sums { return Sums(r - rest); }

fn bonded(term: Term) -> Outcome {
    let bond = term.positions[1] - term.positions[0];
    let r = sqrt(bond.x * bond.x + dot(bond.yz, bond.yz));
    let stretch = gather(r, lengths(u32(term.which))).gather;
    let pull = term.k * stretch / r * bond;
    return Outcome(x * term.k * stretch * stretch, array(pull, -pull));
}
";

fn chain(snippet: &str, forces: &str) -> jostle::Result<Scene> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("spring.wgsl"), snippet).unwrap();
    let text = format!(
        r#"(version: 1, units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (5, 5, 5), tilt: (1, 0, 2)), forces: [{forces}],
        particles: [Chains(count: 2, length: 20, species: "A", bond: "b", bond_length: 1)])"#
    );
    Scene::parse(&text, folder.path().join("scene.ron"))
}

fn spring(name: &str, stiffness: f64) -> String {
    format!(
        r#"WgslBonded(name: "{name}", path: "spring.wgsl", on: Bonds, coeffs: {{ "b": (which: 1) }}, globals: {{ "k": {stiffness} }},
        buffers: {{ "lengths": [3.0, 0.8] }})"#
    )
}

#[test]
fn two_snippets_add_up_to_the_built_in_bond() {
    let built_in = chain("", r#"HarmonicBond(coeffs: { "b": (k: 50, r0: 0.8) })"#).unwrap();
    let expected = built_in.start(&Device::Reference).unwrap().observe(Request::EVERYTHING).unwrap();
    let mut scene = chain(SPRING, &[spring("one", 20.0), spring("two", 30.0)].join(",")).unwrap();
    for (precision, limit) in [(Precision::Mixed, 1e-4), (Precision::Double, 1e-10)] {
        scene.precision = precision;
        let found = scene.start(&device()).unwrap().observe(Request::EVERYTHING).unwrap();
        assert!((found.terms["one"] - 0.4 * expected.potential).abs() < limit);
        assert!(found.forces.iter().zip(&expected.forces).all(|(found, expected)| found.distance(*expected) < limit));
        assert!(
            found.virial.iter().zip(expected.virial).all(|(found, expected)| (found - expected).abs() < 10.0 * limit)
        );
    }
}

#[test]
fn a_mistake_points_into_the_users_file() {
    let message = |snippet: &str| chain(snippet, &spring("one", 1.0)).err().unwrap().to_string();
    let misspelt = message(&SPRING.replace("term.k * stretch /", "term.k * stretc /"));
    assert!(misspelt.contains("spring.wgsl:10:25") && misspelt.contains("stretc"), "{misspelt}");
    let reaching =
        message(&SPRING.replace("const x = 0.5;", "const x = 0.5; fn peek() -> u32 { return settings.count; }"));
    assert!(reaching.contains("spring.wgsl:2:") && reaching.contains("settings"), "{reaching}");
    assert!(message("fn other() {}").contains("fn bonded(term: Term) -> Outcome"));
    assert!(message(&format!("var<private> count: u32;\n{SPRING}")).contains("no variables"));
}
