//! Reads a formula as Python or a calculator would, and lays it out. What it cannot read is printed as written.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::notation::lowered;

const MAX_BYTES: usize = 2000;
const MAX_DEPTH: usize = 12;
const GREEK: &str = "alpha α beta β gamma γ delta δ epsilon ε eps ε zeta ζ eta η theta θ kappa κ lambda λ mu μ nu ν xi ξ pi π \
                     rho ρ sigma σ tau τ phi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Sigma Σ Phi Φ Psi Ψ Omega Ω";

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "of", rename_all = "lowercase")]
#[schemars(rename = "SheetMath")]
pub enum Math {
    /// One letter, in italics.
    Letter(char),
    /// Upright: a number, a word or a unit.
    Text(String),
    Operator(char),
    Row(Vec<Math>),
    Fraction(Box<[Math; 2]>),
    Power(Box<[Math; 2]>),
    Subscript(Box<[Math; 2]>),
    Root(Box<Math>),
    Brackets(Box<Math>),
    Absolute(Box<Math>),
}

use Math::*;

fn letter(word: &str) -> Option<char> {
    let mut names = GREEK.split_whitespace().skip_while(|name| *name != word);
    word.parse().ok().or_else(|| names.nth(1)?.parse().ok())
}

/// `M_Ed` or `gamma_M0`, but not `section_class`.
pub fn is_symbol(name: &str) -> bool {
    letter(name.split('_').next().unwrap_or_default()).is_some()
}

pub fn symbol(name: &str) -> Math {
    let (base, rest) = name.split_once('_').unwrap_or((name, ""));
    match (letter(base), rest) {
        (None, _) => Text(name.into()),
        (Some(base), "") => Letter(base),
        (Some(base), rest) => {
            let parts: Vec<_> =
                rest.split('_').map(|part| letter(part).map_or(part.into(), String::from)).collect();
            Subscript([Letter(base), Text(parts.join(","))].into())
        }
    }
}

/// A number and its unit, as `notation` writes them.
pub fn quantity(text: &str) -> Math {
    let letters: Vec<_> = text.chars().collect();
    let mut row = Vec::new();
    for run in letters.chunk_by(|a, b| lowered(*a).is_some() == lowered(*b).is_some()) {
        let part = match run.iter().map(|it| lowered(*it)).collect::<Option<String>>() {
            Some(exponent) => Power([row.pop().unwrap_or(Row(Vec::new())), Text(exponent)].into()),
            None => Text(run.iter().collect()),
        };
        row.push(part);
    }
    Row(row)
}

/// With `values`, each of those names is replaced by its quantity, and `None` means that it could not be read.
pub fn read(formula: &str, values: Option<&HashMap<&str, String>>) -> Option<Math> {
    let mut reader =
        Reader { rest: Some(formula.trim()).filter(|it| it.len() <= MAX_BYTES)?, values, depth: 0 };
    reader.relation().filter(|_| reader.rest.is_empty())
}

pub fn typeset(formula: &str) -> Math {
    read(formula, None).unwrap_or_else(|| Text(formula.into()))
}

struct Reader<'a> {
    rest: &'a str,
    values: Option<&'a HashMap<&'a str, String>>,
    depth: usize,
}

/// A fraction bar, a root sign or a raised position groups it already.
fn bare(math: Math) -> Math {
    if let Brackets(inner) = math { *inner } else { math }
}

fn row(mut parts: Vec<Math>) -> Math {
    if parts.len() == 1 { parts.remove(0) } else { Row(parts) }
}

impl Reader<'_> {
    fn take<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let (rest, meaning) =
            choices.iter().find_map(|(text, meaning)| Some((self.rest.strip_prefix(text)?, *meaning)))?;
        self.rest = rest.trim_start();
        Some(meaning)
    }

    fn takes(&mut self, text: &str) -> bool {
        self.take(&[(text, ())]).is_some()
    }

    fn take_while(&mut self, is_in: impl Fn(char) -> bool) -> String {
        let (taken, rest) = self.rest.split_at(self.rest.find(|it| !is_in(it)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken.into()
    }

    fn relation(&mut self) -> Option<Math> {
        let between = [
            ("<=", '≤'),
            (">=", '≥'),
            ("==", '='),
            ("!=", '≠'),
            ("=", '='),
            ("<", '<'),
            (">", '>'),
            ("≤", '≤'),
            ("≥", '≥'),
            (",", ','),
            ("+", '+'),
            ("-", '−'),
            ("−", '−'),
            ("±", '±'),
        ];
        let mut parts = vec![self.product()?];
        while let Some(operator) = self.take(&between) {
            parts.extend([Operator(operator), self.product()?]);
        }
        Some(row(parts))
    }

    /// `a * b / c / d * e` is one fraction, times `e`.
    fn product(&mut self) -> Option<Math> {
        let times = Operator(if self.values.is_some() { '×' } else { '⋅' });
        let (mut done, mut above, mut below) = (Vec::new(), vec![self.signed()?], Vec::new());
        let close = |above: Vec<Math>, below: Vec<Math>| match below.is_empty() {
            true => row(above),
            false => Fraction([bare(row(above)), bare(row(below))].into()),
        };
        loop {
            match self.take(&[("*", true), ("·", true), ("×", true), ("/", false)]) {
                Some(true) if !below.is_empty() => {
                    done.extend([
                        close(std::mem::take(&mut above), std::mem::take(&mut below)),
                        times.clone(),
                    ]);
                    above.push(self.factor()?);
                }
                Some(true) => above.extend([times.clone(), self.factor()?]),
                Some(false) => {
                    below.extend((!below.is_empty()).then(|| times.clone()));
                    below.push(self.factor()?);
                }
                // Side by side means times, but `a / b c` has two readings.
                None if self.rest.starts_with(|it: char| it.is_alphabetic() || it == '(') => {
                    above.extend([times.clone(), Some(self.factor()?).filter(|_| below.is_empty())?]);
                }
                None => break,
            }
        }
        done.push(close(above, below));
        Some(row(done))
    }

    /// After an operator, a sign needs brackets.
    fn factor(&mut self) -> Option<Math> {
        let has_sign = self.rest.starts_with(['-', '−']);
        self.signed().map(|math| if has_sign { Brackets(math.into()) } else { math })
    }

    fn signed(&mut self) -> Option<Math> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(())?;
        let math = match self.take(&[("-", '−'), ("−", '−')]) {
            Some(sign) => Row(vec![Operator(sign), self.factor()?]),
            None => {
                let (base, is_simple) = self.atom()?;
                match self.takes("**") || self.takes("^") {
                    true => Power(
                        [if is_simple { base } else { Brackets(base.into()) }, bare(self.signed()?)].into(),
                    ),
                    false => base,
                }
            }
        };
        self.depth -= 1;
        Some(math)
    }

    /// And whether an exponent could go straight on it.
    fn atom(&mut self) -> Option<(Math, bool)> {
        let atom = if self.takes("(") {
            (Brackets(self.enclosed()?.into()), true)
        } else if self.rest.starts_with(|it: char| it.is_ascii_digit() || it == '.') {
            let digits = self.take_while(|it| it.is_ascii_digit() || it == '.');
            let has_power = self
                .rest
                .trim_start_matches(['e', 'E'])
                .trim_start_matches(['-', '+'])
                .starts_with(|it: char| it.is_ascii_digit());
            match has_power && self.rest.starts_with(['e', 'E']) {
                false => (Text(digits), true),
                true => {
                    self.rest = &self.rest[1..];
                    let sign = self.take(&[("-", "−"), ("+", "")]).unwrap_or_default();
                    let power = Power(
                        [
                            Text("10".into()),
                            Text(format!("{sign}{}", self.take_while(|it| it.is_ascii_digit()))),
                        ]
                        .into(),
                    );
                    (if digits == "1" { power } else { Row(vec![Text(digits), Operator('×'), power]) }, false)
                }
            }
        } else {
            self.take(&[("math.", ()), ("np.", ())]);
            self.rest.starts_with(char::is_alphabetic).then_some(())?;
            let name = self.take_while(|it| it.is_alphabetic() || it.is_ascii_digit() || it == '_');
            self.named(&name)?
        };
        self.rest = self.rest.trim_start();
        Some(atom)
    }

    fn named(&mut self, name: &str) -> Option<(Math, bool)> {
        if ["if", "else", "and", "or", "not", "for", "in"].contains(&name) {
            return None;
        }
        Some(match self.values.and_then(|values| values.get(name)) {
            Some(value) if value.starts_with('−') => (Brackets(quantity(value).into()), true),
            Some(value) => (quantity(value), value.chars().all(|it| it.is_ascii_digit() || it == '.')),
            None if self.takes("(") => match (name, self.enclosed()?) {
                ("sqrt", inner) => (Root(inner.into()), false),
                ("abs", inner) => (Absolute(inner.into()), true),
                (_, inner) => (Row(vec![symbol(name), Brackets(inner.into())]), false),
            },
            None => (symbol(name), true),
        })
    }

    fn enclosed(&mut self) -> Option<Math> {
        self.relation().filter(|_| self.takes(")"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Braces show what the layout groups.
    fn shown(math: &Math) -> String {
        match math {
            Letter(it) | Operator(it) => it.to_string(),
            Text(text) => text.clone(),
            Row(parts) => parts.iter().map(shown).collect(),
            Fraction(parts) => format!("{{{}}}/{{{}}}", shown(&parts[0]), shown(&parts[1])),
            Power(parts) => format!("{}^{{{}}}", shown(&parts[0]), shown(&parts[1])),
            Subscript(parts) => format!("{}_{}", shown(&parts[0]), shown(&parts[1])),
            Root(inner) => format!("√{{{}}}", shown(inner)),
            Brackets(inner) => format!("({})", shown(inner)),
            Absolute(inner) => format!("|{}|", shown(inner)),
        }
    }

    #[test]
    fn a_formula_keeps_its_meaning_and_its_brackets() {
        let cases = [
            ("w * L**2 / 8", "{w⋅L^{2}}/{8}"),
            ("(a + b) * c - (d - e)", "(a+b)⋅c−(d−e)"),
            ("(a + b) / (c * d) * e", "{a+b}/{c⋅d}⋅e"),
            ("f_y / sqrt(3) / (gamma_M0 + 1)", "{f_y}/{√{3}⋅(γ_M0+1)}"),
            ("-x^2 * -y", "−x^{2}⋅(−y)"),
            ("(a / b)**(n - 1) + 2**3**2", "({a}/{b})^{n−1}+2^{3^{2}}"),
            ("2 pi r <= max(a, 1e-3)", "2⋅π⋅r≤max(a,10^{−3})"),
            ("a / b c", "a / b c"),
            ("a // b if x else #read(\"x\")", "a // b if x else #read(\"x\")"),
        ];
        cases.iter().for_each(|(formula, text)| assert_eq!(shown(&typeset(formula)), *text));
        assert_eq!(typeset(&"(".repeat(1000)), Text("(".repeat(1000)));
    }

    #[test]
    fn a_value_with_a_unit_or_a_sign_is_bracketed_where_it_must_be() {
        let values = HashMap::from([("L", "24 m".into()), ("x", "−2".into()), ("n", "3".into())]);
        assert_eq!(shown(&read("L^2 - x * n^2", Some(&values)).unwrap()), "(24 m)^{2}−(−2)×3^{2}");
    }
}
