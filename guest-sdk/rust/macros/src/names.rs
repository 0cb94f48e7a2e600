//! Keys and descriptions from Rust names and doc comments.

use syn::{Attribute, Error, Expr, ExprLit, Lit, LitStr, Result};

/// In the order of Unicode, which has two sigmas.
const GREEK: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho \
                     sigma sigma tau upsilon phi chi psi omega";

pub fn is_key(text: &str) -> bool {
    let word = |word: &str| !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'));
    text.len() <= 128 && text.starts_with(|c: char| c.is_ascii_lowercase()) && text.split('_').all(word)
}

pub fn key(text: LitStr) -> Result<String> {
    match is_key(&text.value()) {
        true => Ok(text.value()),
        false => Err(Error::new(text.span(), "write a key in lower-case words, such as \"bolt_shear\"")),
    }
}

/// The key that the Python SDK gives the same symbol, for Latin and Greek letters.
pub fn key_of(symbol: &str) -> Option<String> {
    let mut spelled = String::new();
    for letter in symbol.to_lowercase().chars() {
        match letter {
            'α'..='ω' => spelled += &format!("_{}_", GREEK.split(' ').nth(letter as usize - 'α' as usize)?),
            _ => spelled.push(letter),
        }
    }
    let key = spelled.split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    is_key(&key).then_some(key)
}

pub fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if letter.is_uppercase() && after_lower {
            snake.push('_');
        }
        after_lower = letter.is_lowercase();
        snake.extend(letter.to_lowercase());
    }
    snake
}

pub fn label(key: &str) -> String {
    key[..1].to_uppercase() + &key[1..].replace('_', " ")
}

/// The first paragraph, since what follows it is for programmers.
pub fn description(attributes: &[Attribute]) -> Option<String> {
    let mut text = String::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        if let Ok(pair) = attribute.meta.require_name_value()
            && let Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) = &pair.value
        {
            text += &(line.value() + "\n");
        }
    }
    let lines: Vec<_> = text.trim().lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}
