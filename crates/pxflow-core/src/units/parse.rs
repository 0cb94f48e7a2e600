//! Reads a unit expression, such as `kN·m`, `N/mm2` or `W/(m^2*K)`.

use super::{Measure, table};

const MAX_BYTES: usize = 80;
const MAX_POWER: i32 = 12;
const TIMES: [char; 6] = ['*', '·', '⋅', '×', '.', '-'];
const SUPERSCRIPTS: [char; 11] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹', '⁻'];

#[derive(Debug)]
pub struct Refusal {
    pub reason: String,
    pub help: String,
}

impl Refusal {
    pub fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: help.into() }
    }

    fn syntax(reason: impl Into<String>) -> Self {
        Self::new(reason, "join symbols with `*` and `/`, write powers as `mm^4`, and use `1` for a ratio")
    }
}

pub fn parse(text: &str) -> Result<Measure, Refusal> {
    if text.len() > MAX_BYTES {
        return Err(Refusal::syntax(format!("it is longer than {MAX_BYTES} bytes")));
    }
    let mut parser = Parser { rest: text, largest_power: 1 };
    let measure = parser.product()?;
    match parser.rest {
        "" => Ok(measure),
        rest => Err(Refusal::syntax(format!("`{rest}` is unexpected"))),
    }
}

struct Parser<'a> {
    rest: &'a str,
    /// Of the factor just read, with nested powers multiplied out. Bounding it bounds the arithmetic.
    largest_power: i32,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.trim_start().strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn product(&mut self) -> Result<Measure, Refusal> {
        let (mut product, mut has_divided) = (self.factor()?, false);
        let mut largest_power = self.largest_power;
        loop {
            let had_space = !self.take_while(char::is_whitespace).is_empty();
            if self.rest.is_empty() || self.rest.starts_with(')') {
                self.largest_power = largest_power;
                return Ok(product);
            }
            let divides = self.eat("/");
            if !divides {
                match self.rest.strip_prefix(TIMES) {
                    Some(rest) => self.rest = rest,
                    None if had_space => {}
                    None => return Err(Refusal::syntax(format!("`{}` is unexpected", self.rest))),
                }
                if has_divided {
                    let help = "use parentheses, as in `W/(m*K)`, or put the product first, as in `kN*m/rad`";
                    return Err(Refusal::new("a product after `/` has two readings", help));
                }
            }
            has_divided |= divides;
            product = product.times(&self.factor()?, if divides { -1 } else { 1 });
            largest_power = largest_power.max(self.largest_power);
        }
    }

    fn factor(&mut self) -> Result<Measure, Refusal> {
        self.largest_power = 1;
        if self.eat("1") {
            return Ok(Measure::one());
        }
        let base = if self.eat("(") {
            let inner = self.product()?;
            self.eat(")").then_some(inner).ok_or_else(|| Refusal::syntax("a `)` is missing"))?
        } else {
            self.rest = self.rest.trim_start();
            match self.take_while(|c| c.is_alphabetic() || "_°℃℉%‰".contains(c)) {
                "" if self.rest.is_empty() => return Err(Refusal::syntax("a symbol is missing")),
                "" => return Err(Refusal::syntax(format!("`{}` is unexpected", self.rest))),
                symbol => table::look_up(symbol)?,
            }
        };
        let power = self.power()?;
        self.largest_power = self.largest_power.saturating_mul(power.saturating_abs());
        if !(1..=MAX_POWER).contains(&self.largest_power) {
            return Err(Refusal::syntax(format!("a power must be from 1 to {MAX_POWER}, of either sign")));
        }
        Ok(Measure::one().times(&base, power))
    }

    fn power(&mut self) -> Result<i32, Refusal> {
        let superscript = self.take_while(|c| SUPERSCRIPTS.contains(&c));
        let digits: String = if superscript.is_empty() {
            let is_marked = self.eat("^") || self.eat("**");
            if is_marked {
                self.rest = self.rest.trim_start();
            }
            // In `kip-ft` the hyphen multiplies, and in `s-1` it is a sign.
            let negative =
                self.rest.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            self.rest = negative.unwrap_or(self.rest);
            let digits = self.take_while(|c| c.is_ascii_digit());
            if digits.is_empty() && !is_marked {
                return Ok(1);
            }
            let is_fraction =
                self.rest.strip_prefix(['.', '/']).is_some_and(|rest| rest.starts_with(char::is_numeric));
            format!(
                "{}{digits}{}",
                if negative.is_some() { "-" } else { "" },
                if is_fraction { "." } else { "" }
            )
        } else {
            let plain = |c| SUPERSCRIPTS.iter().zip("0123456789-".chars()).find(|(raised, _)| **raised == c);
            superscript.chars().filter_map(plain).map(|(_, digit)| digit).collect()
        };
        digits.parse().map_err(|_| Refusal::syntax("a power must be a whole number"))
    }
}
