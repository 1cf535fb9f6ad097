package web

import "strconv"

// pageSize is how many rows of a long list are shown at once.
const pageSize = 50

// pager describes one page of a list. Previous and Next are 0 where there is none.
type pager struct {
	First, Last, Previous, Next int
	// Total is 0 if the list was not read to its end.
	Total int
}

// pageNumber is from 1. Its bound keeps a typed number from reading a whole history.
func (v *visit) pageNumber() int {
	n, _ := strconv.Atoi(v.URL.Query().Get("page")) // anything else means the first
	return min(max(n, 1), 1000)
}

// upToPage is how many entries of a list that comes newest first show this page, and whether another follows.
func (v *visit) upToPage() int { return v.pageNumber()*pageSize + 1 }

// paged cuts a page out of a whole list. A list that has shrunk shows its last page.
func paged[T any](v *visit, all []T) ([]T, pager) {
	number := min(v.pageNumber(), max(1, (len(all)+pageSize-1)/pageSize))
	from, to := (number-1)*pageSize, min(number*pageSize, len(all))
	p := pager{First: from + 1, Last: to, Previous: number - 1, Total: len(all)}
	if to < len(all) {
		p.Next = number + 1
	}
	return all[from:to], p
}

// pagedNewest is paged for the start of a list.
func pagedNewest[T any](v *visit, newest []T) ([]T, pager) {
	shown, p := paged(v, newest)
	if p.Next != 0 {
		p.Total = 0
	}
	return shown, p
}
