// The fonts and the style sheets of the design system, in cascade order.
import "./tokens.css";
import "./base.css";
import "./controls.css";
import "./overlays.css";
import "./content.css";
import "./editor.css";
