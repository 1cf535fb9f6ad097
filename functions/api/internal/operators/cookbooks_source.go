package operators

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/records"
	"muster/shared/remote"
)

const updateCookbooks = "update_custom_cookbooks"

// setCookbooksSource fetches only for a stack that has no cookbooks yet. Those that it has stay pinned.
func (c call) setCookbooksSource(ctx context.Context, d *definition.Draft, use *bool, request definition.Sent) (err error) {
	source := &d.CookbooksSource
	if sent := request.At("CustomCookbooksSource"); len(sent) > 0 {
		before := operator.Source(definition.DescribeCookbooksSource(*source))
		given := definition.PatchSource(before, sent)
		if err := definition.CheckCookbooksSource(before, given); err != nil {
			return err
		}
		if given.Url != before.Url || given.Type != before.Type {
			if err := c.allowSource("CustomCookbooksSource.Url", given.Url); err != nil {
				return err
			}
		}
		seal := func(stored *[]byte, text string) {
			switch {
			case text == "":
				*stored = nil
			case text != operator.Filtered && err == nil:
				*stored, err = c.Secrets.Seal(ctx, d.ID, []byte(text))
			}
		}
		source.Type, source.URL, source.Revision, source.Username = given.Type, given.Url, given.Revision, given.Username
		seal(&source.SealedPassword, given.Password)
		seal(&source.SealedSSHKey, given.SshKey)
	}
	if use != nil {
		if source.Use && !*use {
			d.CookbooksSHA256 = ""
		}
		source.Use = *use
	}
	if err != nil || !source.Use || source.URL == "" || d.CookbooksSHA256 != "" {
		return err
	}
	return c.fetchCookbooks(ctx, d)
}

func (c call) fetchCookbooks(ctx context.Context, d *definition.Draft) (err error) {
	open := func(sealed []byte) string {
		var plain []byte
		if sealed != nil && err == nil {
			plain, err = c.Secrets.Open(ctx, d.ID, sealed)
		}
		return string(plain)
	}
	s := d.CookbooksSource
	source := remote.Source{Type: s.Type, URL: s.URL, Revision: s.Revision, Username: s.Username, Password: open(s.SealedPassword), SSHKey: open(s.SealedSSHKey)}
	if err != nil {
		return err
	}
	if chef := definition.KeptFields[operator.KeptStackFields](d.Kept).ChefConfiguration; chef != nil && chef.ManageBerkshelf != nil {
		source.Berkshelf, source.ByAdmin = *chef.ManageBerkshelf, !c.who.Member
	}
	archive, err := remote.Cookbooks(ctx, source)
	if err != nil {
		return refuse.Invalid("the cookbooks cannot be fetched: %v", err)
	}
	d.CookbooksSHA256 = records.Digest(archive)
	return c.DB.PutBlob(ctx, records.CookbooksKey(d.CookbooksSHA256), archive)
}

// updateCustomCookbooks fetches the stack's cookbooks again. Each host gets them with its next command, so the deployment issues none.
func (c call) updateCustomCookbooks(ctx context.Context, r operator.CreateDeploymentRequest) (result operator.CreateDeploymentResult, err error) {
	s, err := c.stack(ctx, r.StackId)
	switch {
	case err != nil:
		return result, err
	case !s.CookbooksSource.Use || s.CookbooksSource.URL == "":
		return result, refuse.Invalid("the stack %s uses no CustomCookbooksSource; set one, or publish its cookbooks with `muster apply`", s.Name)
	case r.WhyRun || r.Rolling != (operator.Rolling{}) || len(r.Command.Args) > 0 || len(r.Comment) > definition.MaxCommentBytes:
		return result, refuse.Invalid("%s takes no argument, no why-run, no Rolling, and a comment of at most %d bytes", updateCookbooks, definition.MaxCommentBytes)
	}
	id, began := uuid.NewString(), c.Now()
	c.did(s.ID, "updated the cookbooks from their source").DeploymentID = id
	if err := c.edit(ctx, s, func(d *definition.Draft) error { return c.fetchCookbooks(ctx, d) }); err != nil {
		return result, err
	}
	d := lifecycle.Deployment{
		ID: id, StackID: s.ID, Type: updateCookbooks, InstanceIDs: []string{}, By: c.by, Status: lifecycle.DeploymentSuccessful,
		Comment: cmp.Or(r.Comment, "all hosts of the stack get these cookbooks with their next command"), CreatedAt: began, EndedAt: c.Now(),
	}
	var tx records.Tx
	tx.PutDeployment(d, d.EndedAt)
	return operator.CreateDeploymentResult{DeploymentId: d.ID}, c.commit(ctx, &tx)
}
