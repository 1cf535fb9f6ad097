# frozen_string_literal: true

class Chef
  class Resource
    # A local account.
    class User < Resource
      include Muster::Supports
      include Muster::ForeignProperties

      provided_by :user
      actions :create, :remove, :modify, :manage, :lock, :unlock
      default_action :create
      features :manage_home, :non_unique if Muster::Dialect[:user_supports]

      property :username, String, name_property: true
      property :comment, String
      property :uid, [String, Integer]
      property :gid, [String, Integer], doc: 'the primary group, by name or number'
      property :home, String
      property :shell, String
      property :password, String, doc: 'a hash, as in /etc/shadow; never shown'
      property :system, BOOLEAN, default: false
      property :manage_home, BOOLEAN, default: false
      property :non_unique, BOOLEAN, default: false
      property :force, BOOLEAN, default: false, doc: 'remove the account even if it is in use'
      foreign_properties 'macOS', :salt, :iterations
      alias group gid

      if Muster::Dialect[:user_expiry]
        property :expire_date, String, regex: /\A(\d{4}-\d\d-\d\d)?\z/, doc: 'YYYY-MM-DD, or empty for never'
        property :inactive, Integer, coerce: proc { |days| Integer(days) }, doc: 'days from an expired password to a disabled account'
      end

      def initialize(name, run_context = nil)
        super
        @resource_name = :linux_user if instance_of?(User) && Muster::Dialect[:resources_named_for_platform]
      end

      def provider_properties(action)
        values = super.update(Muster::Dialect[:user_supports] ? supported : {}) { |_, direct, as_feature| direct || as_feature }
        values.update(no_home: Muster::Dialect[:useradd_told_no_home] && !values[:manage_home])
      end
    end
  end
end
