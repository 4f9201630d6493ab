//! A start tag, and what its attributes say that a reader of the page would see.

/// What stands before an element's text, between its children, and after it.
#[derive(Clone, Copy)]
pub struct Marks {
    pub opener: &'static str,
    pub joints: &'static [&'static str],
    pub closer: &'static str,
}

#[derive(Default)]
pub struct Tag {
    pub name: String,
    attribute: Vec<u8>,
    /// Its `href`, or a meta tag's `content`.
    pub target: String,
    /// Its `alt`, `placeholder` or `value`.
    pub caption: String,
    /// What it shows if it has no text: its `aria-label` or `title`, or an icon's class.
    pub label: String,
    /// Its `type`, or a meta tag's `name`.
    pub kind: String,
    /// Its `colspan` or `start`.
    pub number: Option<usize>,
    pub rowspan: Option<usize>,
    pub is_reversed: bool,
    is_chosen: bool,
    is_disabled: bool,
    is_hidden: bool,
    is_struck: bool,
}

impl Tag {
    pub fn named(name: &[u8]) -> Self {
        Self { name: String::from_utf8_lossy(name).into(), ..Self::default() }
    }

    pub fn start_attribute(&mut self, name: &[u8]) {
        match name {
            b"reversed" => self.is_reversed = true,
            b"checked" | b"selected" | b"open" => self.is_chosen = true,
            b"disabled" => self.is_disabled = true,
            b"hidden" => self.is_hidden = true,
            _ => {}
        }
        name.clone_into(&mut self.attribute);
    }

    pub fn set_value(&mut self, value: &[u8]) {
        let text = || String::from_utf8_lossy(value);
        let number = || text().trim().parse::<u16>().ok().map(usize::from);
        match self.attribute.as_slice() {
            b"href" | b"content" => self.target = text().trim().into(),
            b"placeholder" if !self.caption.is_empty() => {}
            b"alt" | b"alttext" | b"placeholder" | b"value" => self.caption = text().into(),
            b"aria-label" | b"title" => self.label = text().into(),
            b"class" if self.name == "i" && self.label.is_empty() => self.label = text().into(),
            b"name" if self.name == "meta" => self.kind = text().into(),
            b"type" => self.kind = text().into(),
            b"colspan" | b"start" => self.number = number(),
            b"rowspan" => self.rowspan = number(),
            b"style" => {
                let style = text().replace(' ', "");
                self.is_hidden |= style.contains("display:none");
                self.is_struck |= style.contains("line-through");
            }
            _ => {}
        }
    }

    pub fn is_void(&self) -> bool {
        matches!(
            self.name.as_str(),
            "area"
                | "base"
                | "br"
                | "col"
                | "embed"
                | "hr"
                | "img"
                | "input"
                | "link"
                | "meta"
                | "source"
                | "track"
                | "wbr"
        )
    }

    /// How an `input` reads. The value of a box says nothing of whether it is ticked.
    pub fn control(&self) -> Option<String> {
        match self.kind.to_ascii_lowercase().as_str() {
            "hidden" => None,
            "checkbox" | "radio" => Some(if self.is_chosen { " [x] " } else { " [ ] " }.into()),
            _ => (!self.caption.is_empty()).then(|| format!(" [input: {}] ", self.caption)),
        }
    }

    /// Without these, a message that the page does not show reads as shown, a struck-out price as
    /// the price, and ½ as 12.
    pub fn marks(&self) -> Option<Marks> {
        let (opener, joints, closer): (_, &[_], _) = match self.name.as_str() {
            // A script reveals the whole page.
            "html" | "body" => return None,
            _ if self.is_hidden => ("[hidden: ", &[], "]"),
            "dialog" if !self.is_chosen => ("[hidden: ", &[], "]"),
            _ if self.is_struck => ("~~", &[], "~~"),
            "del" | "s" | "strike" => ("~~", &[], "~~"),
            "q" | "blockquote" => ("“", &[], "”"),
            "textarea" => ("[input: ", &[], "]"),
            "option" if self.is_chosen => ("", &[], " (selected);"),
            "option" if self.is_disabled => ("", &[], " (disabled);"),
            "option" => ("", &[], ";"),
            "button" if self.is_disabled => ("", &[], " (disabled)"),
            "rt" => ("(", &[], ")"),
            "mfrac" => ("(", &[")/("], ")"),
            "msqrt" => ("√(", &[], ")"),
            "mroot" => ("(", &[")^(1/"], ")"),
            "msup" | "mover" => ("", &["^("], ")"),
            "msub" | "munder" => ("", &["_("], ")"),
            "msubsup" | "munderover" => ("", &["_(", ")^("], ")"),
            _ => return None,
        };
        Some(Marks { opener, joints, closer })
    }
}
