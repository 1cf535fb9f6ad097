package client

import (
	"context"

	"muster/shared/operator"
)

// CreateUserProfile makes a user's profile.
func (c *Client) CreateUserProfile(ctx context.Context, req operator.UserProfileRequest) error {
	_, err := call(ctx, c, operator.CreateUserProfile, req)
	return err
}

// UpdateUserProfile changes a user's profile.
func (c *Client) UpdateUserProfile(ctx context.Context, req operator.UserProfileRequest) error {
	_, err := call(ctx, c, operator.UpdateUserProfile, req)
	return err
}

// DeleteUserProfile deletes a user's profile, and all its access.
func (c *Client) DeleteUserProfile(ctx context.Context, req operator.DeleteUserProfileRequest) error {
	_, err := call(ctx, c, operator.DeleteUserProfile, req)
	return err
}

// DescribeUserProfiles lists profiles, from all pages.
func (c *Client) DescribeUserProfiles(ctx context.Context, req operator.DescribeUserProfilesRequest) ([]operator.UserProfile, error) {
	return collect(&req.Page, func() ([]operator.UserProfile, string, error) {
		page, err := call(ctx, c, operator.DescribeUserProfiles, req)
		return page.UserProfiles, page.NextToken, err
	})
}

// SetPermission changes what a user may do in a stack.
func (c *Client) SetPermission(ctx context.Context, req operator.SetPermissionRequest) error {
	_, err := call(ctx, c, operator.SetPermission, req)
	return err
}

// DescribePermissions lists permissions.
func (c *Client) DescribePermissions(ctx context.Context, req operator.DescribePermissionsRequest) ([]operator.Permission, error) {
	result, err := call(ctx, c, operator.DescribePermissions, req)
	return result.Permissions, err
}
