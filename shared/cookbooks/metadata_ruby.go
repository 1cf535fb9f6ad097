package cookbooks

import (
	"fmt"
	"slices"
)

// rubyReader follows the few forms in which a metadata.rb states its name, version
// and dependencies: plain calls, and loops over a list or hash that is written out.
type rubyReader struct {
	tokens []token
	meta   metadata
	// tables holds lists and hashes by variable. A row is a list's item, or a key and its value.
	tables map[string][][]string
	blocks []block
}

// block is an open do, brace or keyword.
type block struct {
	conditional bool
	params      []string
	rows        [][]string
}

func parseRuby(text string) (metadata, error) {
	r := &rubyReader{tokens: tokenize(text), meta: metadata{version: "0.0.0"}, tables: map[string][][]string{}}
	for i := 0; i < len(r.tokens); {
		i = r.step(i)
		if len(r.meta.depends) > maxOwnDependencies {
			return metadata{}, errManyDependencies
		}
		if len(r.blocks) > 100 {
			return metadata{}, fmt.Errorf("line %d is nested too deeply", r.at(i-1).line)
		}
	}
	return r.meta, nil
}

func (r *rubyReader) at(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{text: ";"}
	}
	return r.tokens[i]
}

func (r *rubyReader) isAny(i int, texts ...string) bool {
	return slices.ContainsFunc(texts, r.at(i).is)
}

// step reads what begins at token i, and returns where to go on.
func (r *rubyReader) step(i int) int {
	t := r.at(i)
	if rows, next, ok := r.table(i); ok {
		if r.at(i-1).is("=") && r.at(next).is(";") {
			r.tables[r.at(i-2).text] = rows
		}
		return r.loop(rows, next)
	}
	starts := r.isAny(i-1, ";", "{", "|", "do", "then", "else", "=")
	switch {
	case r.isAny(i, "{", "do") || starts && t.is("begin"):
		r.blocks = append(r.blocks, block{})
	case starts && r.asksForChefVersion(i):
		r.blocks = append(r.blocks, block{})
	case starts && r.isAny(i, "else", "elsif") && len(r.blocks) > 0:
		r.blocks[len(r.blocks)-1].conditional = true
	case starts && t.is("chef_version") && !r.isAny(i+1, "=", ":", "|", ",", ";"):
		r.chefVersion(i)
	case starts && r.isAny(i, "if", "unless", "case", "while", "until", "def", "class", "module"):
		r.blocks = append(r.blocks, block{conditional: true})
	case r.isAny(i, "}", "end") && len(r.blocks) > 0:
		r.blocks = r.blocks[:len(r.blocks)-1]
	case starts && r.isAny(i, "name", "version", "depends") && !r.isAny(i+1, "=", ":", "|", ",", ";"):
		r.call(i)
	}
	return i + 1
}

// table reads a list or hash of literals, or a variable that holds one.
func (r *rubyReader) table(i int) (rows [][]string, next int, ok bool) {
	if r.at(i).kind == tokenWord {
		rows, ok = r.tables[r.at(i).text]
		return rows, i + 1, ok
	}
	// After a word, a bracket looks something up, and a brace opens a block.
	if !r.isAny(i, "[", "{") || r.at(i-1).kind == tokenWord && !r.isAny(i-1, "do", "then", "else") {
		return nil, 0, false
	}
	for i++; !r.isAny(i, "]", "}"); i++ {
		switch t := r.at(i); {
		case t.kind == tokenLiteral && r.at(i+1).is("=>") && r.at(i+2).kind == tokenLiteral:
			rows = append(rows, []string{t.text, r.at(i + 2).text})
			i += 2
		case t.kind == tokenLiteral:
			rows = append(rows, []string{t.text})
		case i >= len(r.tokens) || !r.isAny(i, ",", ";"):
			return nil, 0, false
		}
	}
	if r.at(i+1).is(".") && r.isAny(i+2, "freeze", "sort") {
		i += 2
	}
	return rows, i + 1, true
}

// loop opens the block of `.each { |a, b|`, if that is what comes at i.
func (r *rubyReader) loop(rows [][]string, i int) int {
	if !r.at(i).is(".") || !r.isAny(i+1, "each", "each_pair", "map") || !r.isAny(i+2, "{", "do") || !r.at(i+3).is("|") {
		return i
	}
	loop := block{rows: rows}
	for i += 4; r.at(i).kind == tokenWord || r.at(i).is(","); i++ {
		if r.at(i).kind == tokenWord && len(loop.params) < 2 {
			loop.params = append(loop.params, r.at(i).text)
		}
	}
	r.blocks = append(r.blocks, loop)
	return i
}

// arguments reads a call's literals and variables. It fails on anything else,
// and on a trailing if or unless.
func (r *rubyReader) arguments(i int) (args []token, ok bool) {
	if r.at(i).is("(") {
		i++
	}
	for ; r.at(i).kind != tokenMark && len(args) < 5; i += 2 {
		args = append(args, r.at(i))
		if r.at(i+1).is(".") && r.at(i+2).is("to_s") {
			i += 2
		}
		if !r.at(i + 1).is(",") {
			if r.at(i + 1).is(")") {
				i++
			}
			return args, r.isAny(i+1, ";", "}", "end") || r.asksForChefVersion(i+1)
		}
	}
	return nil, false
}

// asksForChefVersion recognises `if respond_to?(:chef_version)`, which is true wherever the call means anything.
func (r *rubyReader) asksForChefVersion(i int) bool {
	condition := ""
	for n := i; n < i+10 && !r.isAny(n, ";", "then"); n++ {
		if !r.isAny(n, "(", ")", "self", ".") {
			condition += r.at(n).text
		}
	}
	return condition == "ifrespond_to?chef_version" || condition == "ifdefined?chef_version"
}

func (r *rubyReader) conditional() bool {
	return slices.ContainsFunc(r.blocks, func(b block) bool { return b.conditional })
}

func (r *rubyReader) chefVersion(i int) {
	version := ChefVersion{Line: r.at(i).line}
	args, ok := r.arguments(i + 1)
	if ok && !r.conditional() && !slices.ContainsFunc(args, func(arg token) bool { return arg.kind != tokenLiteral }) {
		for _, arg := range args {
			version.Constraints = append(version.Constraints, arg.text)
		}
	}
	r.meta.chefVersions = append(r.meta.chefVersions, version)
}

func (r *rubyReader) call(i int) {
	args, ok := r.arguments(i + 1)
	ok = ok && !r.conditional()
	value := ""
	if ok && args[0].kind == tokenLiteral {
		value = args[0].text
	}
	switch t := r.at(i); {
	case t.is("name") && len(r.blocks) == 0:
		r.meta.name = value
	case t.is("version"):
		r.meta.version = value
	case t.is("depends") && ok:
		r.depend(args, t.line)
	case t.is("depends"):
		r.meta.depends = append(r.meta.depends, Dependency{Line: t.line})
	}
}

func (r *rubyReader) depend(args []token, line int) {
	loop := block{rows: [][]string{nil}}
	for _, b := range r.blocks {
		if b.params != nil {
			loop = b
		}
	}
	for _, row := range loop.rows {
		dep := Dependency{Line: line}
		for n, arg := range args {
			value := arg.text
			if arg.kind == tokenWord {
				column := slices.Index(loop.params, arg.text)
				if column < 0 || column >= len(row) {
					break
				}
				value = row[column]
			}
			if n == 0 {
				dep.Name = value
			} else {
				dep.Constraints = append(dep.Constraints, value)
			}
		}
		r.meta.depends = append(r.meta.depends, dep)
	}
}
