package operator

// TagResourceRequest adds or changes tags of a stack or a layer.
type TagResourceRequest struct {
	ResourceArn string
	Tags        map[string]string
}

// UntagResourceRequest removes tags.
type UntagResourceRequest struct {
	ResourceArn string
	TagKeys     []string
}

// ListTagsRequest lists tags, in order of key.
type ListTagsRequest struct {
	ResourceArn string
	Page
}

// ListTagsResult is one page of tags.
type ListTagsResult struct {
	Tags      map[string]string
	NextToken string `json:",omitempty"`
}
