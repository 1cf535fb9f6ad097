# frozen_string_literal: true

class Chef
  # The errors that cookbooks raise and rescue by name.
  class Exceptions
    {
      RuntimeError => %i[Application AttributeNotFound CommandTimeout ConfigurationError CookbookNotFound Cron CurrentValueDoesNotExist
                         EnclosingDirectoryDoesNotExist Env Exec FileNotFound Group InsufficientPermissions InvalidDataBagPath
                         InvalidSearchQuery Link Mount Override Package ResourceNotFound RoleNotFound Script Service
                         UnresolvableGitReference UnsupportedAction UnsupportedPlatform User CannotDetermineHomebrewOwner
                         DeprecatedFeatureError DuplicateRole FileTypeMismatch InvalidPrivateKey InvalidRedirect MissingParentDirectory
                         NoSuchAttribute AttributeTypeMismatch PrivateKeyMissing RedirectLimitExceeded Route SearchIndex Win32APIError
                         ChecksumMismatch CookbookChefVersionMismatch CookbookOhaiVersionMismatch AmbiguousYAMLFile
                         UnifiedModeBeforeSubscriptionEarlierResource],
      ArgumentError => %i[GroupIDNotFound InvalidCookbookVersion InvalidDataBagItemID InvalidDataBagName InvalidRemoteFileURI
                          InvalidResourceSpecification InvalidVersionConstraint ProviderNotFound RecipeNotFound UserIDNotFound
                          ValidationFailed InvalidEventType InvalidPlatformVersion InvalidSymlink],
      NoMethodError => %i[ImmutableAttributeModification],
      NameError => %i[NoSuchResourceType]
    }.each { |parent, names| names.each { |name| const_set(name, Class.new(parent)) } }

    module JSON
      class ParseError < RuntimeError; end
    end
  end
end
