//! Reads rows whose columns a header names, as dumps and extended XYZ files have them.

use glam::{DVec3, IVec3};

use super::draft::Draft;
use super::elements::element_numbered;
use super::labels::Part;
use super::names::unescaped;
use super::text::{Line, parse_number, rotation, truth};
use crate::Result;
use crate::system::Label;

/// What takes one to four columns of real numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quantity {
    Position,
    /// Beside a wrapped position.
    Unwrapped,
    Velocity,
    /// w, x, y, z.
    Orientation,
    Shape,
    AngularMomentum,
    AngularVelocity,
    Mass,
    Charge,
    Diameter,
}

const QUANTITIES: usize = Quantity::Diameter as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Column {
    Id,
    Molecule,
    /// Of the three that can name a species, this comes first.
    Name,
    /// Then LAMMPS's number.
    Type,
    /// And last a chemical symbol.
    Element,
    AtomicNumber,
    /// With its axis.
    Image(usize),
    /// Whether the particle may move along an axis, or along any.
    Free(Option<usize>),
    Label(Part),
    /// With its component, and a factor to apply.
    Real(Quantity, usize, f64),
    /// One of the draft's further columns.
    Further(usize),
    /// What no simulation starts from, such as a force.
    Other,
}

impl Column {
    /// Makes a column that has no meaning one of the `draft`'s further ones, unless it holds a force.
    pub fn or_further(self, name: &str, draft: &mut Draft) -> Self {
        match self == Self::Other && !["fx", "fy", "fz"].contains(&name) {
            true => Self::Further(draft.details.further_columns.insert_full(name.to_owned(), Vec::new()).0),
            false => self,
        }
    }
}

#[derive(Default)]
struct Row<'a> {
    name: Option<&'a str>,
    number: Option<(&'a str, u64)>,
    element: Option<&'a str>,
    image: Option<IVec3>,
    held: Option<[bool; 3]>,
    label: Label,
    reals: [Option<[f64; 4]>; QUANTITIES],
}

/// Reads rows into a draft.
pub(super) struct Columns {
    columns: Vec<Column>,
    /// The first type number that each species had.
    numbers: Vec<u64>,
    has_labels: bool,
}

impl Columns {
    /// Of two columns for the same thing, the first counts.
    pub fn new(all: impl IntoIterator<Item = Column>) -> Self {
        let mut seen = Vec::new();
        let columns = all.into_iter().map(|column| {
            let key = if let Column::Real(quantity, component, _) = column {
                Column::Real(quantity, component, 1.0)
            } else {
                column
            };
            if seen.contains(&key) {
                return Column::Other;
            }
            seen.push(key);
            column
        });
        let columns: Vec<Column> = columns.collect();
        Self { has_labels: columns.contains(&Column::Label(Part::Residue)), columns, numbers: Vec::new() }
    }

    /// Whether there are columns for x and y.
    pub fn has_positions(&self) -> bool {
        [0, 1].iter().all(|&axis| self.columns.contains(&Column::Real(Quantity::Position, axis, 1.0)))
    }

    pub fn read_row(&mut self, line: &mut Line, draft: &mut Draft) -> Result<()> {
        let mut row = Row::default();
        for (place, &column) in self.columns.iter().enumerate() {
            let Some(word) = line.next_quoted() else {
                return Err(line.error(format!("the line ends after {place} of its {} columns", self.columns.len())));
            };
            match column {
                Column::Id => {
                    draft.ids.push(line.read_integer(word, "the atom id")?);
                    draft.lines.push(line.number);
                }
                // A negative molecule is none.
                Column::Molecule => {
                    draft.molecules.push(line.read_integer::<i64>(word, "the molecule id")?.max(0) as u64)
                }
                Column::Name => row.name = Some(word),
                Column::Type => row.number = Some((word, word.parse().unwrap_or(0))),
                Column::Element => row.element = Some(word),
                Column::AtomicNumber => {
                    let element = element_numbered(line.read_integer(word, "the atomic number")?);
                    row.element.get_or_insert(element.map_or(word, |element| element.symbol));
                }
                Column::Image(axis) => {
                    row.image.get_or_insert_default()[axis] = line.read_integer(word, "an image flag")?
                }
                Column::Free(axis) => {
                    let free = truth(word).ok_or_else(|| line.unexpected(word, "`T` or `F` in `move_mask`"))?;
                    row.held.get_or_insert_default()[axis.map_or(0..3, |axis| axis..axis + 1)].fill(!free);
                }
                Column::Label(part) => part.read(word, &mut row.label),
                Column::Real(quantity, component, factor) => {
                    let value = factor * line.read_number(word, quantity.description())?;
                    row.reals[quantity as usize].get_or_insert_default()[component] = value;
                }
                Column::Further(number) => {
                    draft.details.further_columns[number].push(parse_number(word).unwrap_or(f64::NAN))
                }
                Column::Other => {}
            }
        }
        self.keep(&row, draft).map_err(|message| line.error(message))
    }

    fn keep(&mut self, row: &Row, draft: &mut Draft) -> Result<(), String> {
        let name = row.name.or(row.number.map(|number| number.0)).or(row.element).unwrap_or("1");
        draft.push_species(&unescaped(name))?;
        draft.set_element(row.element.unwrap_or_default());
        self.numbers.resize(draft.names.len(), row.number.map_or(0, |number| number.1));

        let scalar = |quantity: Quantity| row.reals[quantity as usize].map(|values| values[0]);
        let vector = |quantity: Quantity| row.reals[quantity as usize].map(|values| DVec3::from_slice(&values));
        let (mass, diameter) = (scalar(Quantity::Mass), scalar(Quantity::Diameter));
        let sizes = vector(Quantity::Shape).unwrap_or_default().min(DVec3::splat(diameter.unwrap_or(0.0)));
        if mass.is_some_and(|mass| mass < 0.0) || sizes.min_element() < 0.0 {
            return Err("a mass or a size cannot be negative".into());
        }
        if let Some(quaternion) = row.reals[Quantity::Orientation as usize] {
            draft.orientations.push(rotation(quaternion).ok_or("the quaternion is zero")?);
        }
        draft.positions.extend(vector(Quantity::Position));
        draft.images.extend(row.image);
        draft.velocities.extend(vector(Quantity::Velocity));
        draft.shapes.extend(vector(Quantity::Shape));
        let momentum = vector(Quantity::AngularMomentum);
        draft.angular_momenta.extend(momentum);
        // A momentum without its mass says less than an angular velocity.
        let is_sphere = diameter.is_some() && momentum.and(mass).is_none();
        draft.angular_velocities.extend(vector(Quantity::AngularVelocity).filter(|_| is_sphere));
        draft.unwrapped.extend(vector(Quantity::Unwrapped));
        draft.held.extend(row.held);
        if self.has_labels {
            draft.push_label(row.label);
        }
        draft.masses.extend(mass);
        draft.charges.extend(scalar(Quantity::Charge));
        draft.diameters.extend(diameter);
        Ok(())
    }

    /// Puts the species in the order of their numbers, where they have some.
    pub fn finish(self, draft: &mut Draft) {
        draft.order_species(&self.numbers);
    }
}

impl Quantity {
    fn description(self) -> &'static str {
        match self {
            Self::Position | Self::Unwrapped => "a coordinate",
            Self::Velocity => "a velocity",
            Self::Orientation => "the quaternion",
            Self::Shape | Self::Diameter => "a size",
            Self::AngularMomentum | Self::AngularVelocity => "a spin",
            Self::Mass => "the mass",
            Self::Charge => "the charge",
        }
    }
}
