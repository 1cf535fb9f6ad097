package standin

import (
	"encoding/xml"
	"slices"
	"strings"
)

// element is any XML. Its paths are names joined by slashes. A nil element has nothing in it.
type element struct {
	XMLName  xml.Name
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

func newElement(name string) *element { return &element{XMLName: xml.Name{Local: name}} }

// tidy drops the namespaces, which would otherwise be written on every element.
func (e *element) tidy() {
	e.XMLName.Space = ""
	for _, child := range e.Children {
		e.Text = ""
		child.tidy()
	}
}

func (e *element) all(path string) (found []*element) {
	if e == nil {
		return nil
	}
	name, rest, deeper := strings.Cut(path, "/")
	for _, child := range e.Children {
		switch {
		case child.XMLName.Local != name:
		case deeper:
			found = append(found, child.all(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

func (e *element) find(path string) *element {
	if found := e.all(path); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (e *element) text(path string) string {
	if found := e.find(path); found != nil {
		return found.Text
	}
	return ""
}

// set makes the path if need be. An empty text removes its last element.
func (e *element) set(path, text string) {
	name, rest, deeper := strings.Cut(path, "/")
	child := e.find(name)
	if child == nil {
		child = newElement(name)
		e.Children = append(e.Children, child)
	}
	switch {
	case deeper:
		child.set(rest, text)
	case text == "":
		e.Children = slices.DeleteFunc(e.Children, func(c *element) bool { return c == child })
	default:
		child.Text = text
	}
}
