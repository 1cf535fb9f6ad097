# frozen_string_literal: true

module Muster
  # The base of the providers that give something a type. A subclass defines kind, operands and type_in.
  class SelinuxMapping < SelinuxProvider
    def action_manage
      need :secontext
      semanage(type ? '-m' : '-a', '-t', new_resource.secontext) unless type == new_resource.secontext
    end
    alias action_addormodify action_manage

    def action_add
      action_manage unless type
    end

    def action_modify
      action_manage if type
    end

    # What the policy itself defines cannot be deleted.
    def action_delete
      semanage('-d') if local_type
    end

    private

    def type
      @type ||= local_type || type_in(ask!('semanage', kind, '-l', '-n').lines)
    end

    def local_type
      type_in(ask!('semanage', kind, '-l', '-n', '-C').lines)
    end

    def semanage(*arguments)
      run('semanage', kind, *arguments, *operands)
    end
  end
end
